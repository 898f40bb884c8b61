//! From a type of value that is known at run time to code that is generic over it.

/// Evaluates `$body` with `$F` standing for the Rust type of an [`ElementType`](crate::float::ElementType).
///
/// ```
/// use apexz::float::ElementType;
/// use apexz::low_level::float::with_element;
///
/// assert_eq!(with_element!(ElementType::F64, F => size_of::<F>()), 8);
/// ```
#[doc(hidden)]
#[macro_export]
macro_rules! __with_element {
    ($element:expr, $F:ident => $body:expr) => {
        match $element {
            $crate::float::ElementType::F32 => {
                type $F = f32;
                $body
            }
            $crate::float::ElementType::F64 => {
                type $F = f64;
                $body
            }
        }
    };
}
pub use __with_element as with_element;
