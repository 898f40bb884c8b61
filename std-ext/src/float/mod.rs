//! The error-bounded codec.
