# The stages for the GPU crate that need no GPU.

stage_kernels() {
  need_nvcc
  gpu-ext/kernels/build --check
}

# Cargo unifies features, and cudarc's exclude each other. So the crate must leave them to its user,
# who here picks them as candle does.
stage_beside_cudarc() {
  local user=target/beside-cudarc
  mkdir -p $user/src
  cp Cargo.lock $user
  cat >$user/Cargo.toml <<'END'
[package]
name = "beside-cudarc"
edition = "2024"

[workspace]

[dependencies]
apexz-gpu.path = "../../gpu-ext"

[dependencies.cudarc]
version = "0.19"
default-features = false
features = ["std", "driver", "nvrtc", "dynamic-linking", "cuda-12080"]
END
  echo 'pub use {apexz_gpu::Device, cudarc::driver::CudaContext};' >$user/src/lib.rs
  cargo check --manifest-path $user/Cargo.toml
}
