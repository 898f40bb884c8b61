//! CUDA decoders and encoders for the apexz formats.
