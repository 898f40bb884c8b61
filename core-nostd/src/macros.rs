//! Declarations that every format repeats.

/// Declares a format's `Rule` enum from rows of name and message.
macro_rules! rules {
    ($(#[$doc:meta])* Rule { $($name:ident => $message:literal,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[non_exhaustive]
        // Narrower, it would make a `Result` move its other variant byte by byte.
        #[repr(u32)]
        pub enum Rule {
            $(#[doc = $message] $name,)*
        }

        impl Rule {
            /// Every rule, in the order of the specification.
            pub const ALL: &'static [Self] = &[$(Self::$name,)*];

            /// The rule's name in the specification.
            pub const fn name(self) -> &'static str {
                match self {
                    $(Self::$name => stringify!($name),)*
                }
            }

            /// Refuses under this rule unless `holds`. Like `low_level`, it is for our own crates.
            #[doc(hidden)]
            #[inline(always)]
            pub fn require(self, holds: bool) -> Result<(), Self> {
                if holds { Ok(()) } else { Err(self) }
            }
        }

        impl core::fmt::Display for Rule {
            fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
                let message = match self {
                    $(Self::$name => $message,)*
                };
                write!(f, "{message} (rule {})", self.name())
            }
        }
    };
}
pub(crate) use rules;

/// Declares an accessor for each of these private fields of a checked value.
macro_rules! getters {
    ($($(#[$doc:meta])* $field:ident: $type:ty,)*) => {$(
        $(#[$doc])*
        #[inline]
        pub fn $field(&self) -> $type {
            self.$field
        }
    )*};
}
pub(crate) use getters;
