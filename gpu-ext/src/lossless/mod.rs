//! The lossless codec on the device.
