//! Enums whose values are words in a table.

use arrow_array::ArrayRef;

/// An enum whose values are words in a table. [`named_enum!`] implements it.
pub(crate) trait NamedEnum: Copy + PartialEq + 'static {
    const VALUES: &'static [Self];
    const WORDS: &'static [&'static str];

    /// The words as the dictionary that all columns of this enum share.
    fn dictionary() -> ArrayRef;
}

/// Declares an enum for a column, or makes one of an enum that has a `const fn name`.
macro_rules! named_enum {
    ($(#[$doc:meta])* $name:ident { $($(#[$variant_doc:meta])* $variant:ident = $word:literal,)+ }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[non_exhaustive]
        pub enum $name {
            $($(#[$variant_doc])* $variant,)+
        }

        impl $name {
            /// The word in tables.
            pub const fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $word,)+
                }
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(self.name())
            }
        }

        $crate::named_enum::named_enum!($name: &[$($name::$variant),+]);
    };
    ($name:ty: $values:expr) => {
        impl $crate::named_enum::NamedEnum for $name {
            const VALUES: &'static [Self] = $values;
            const WORDS: &'static [&'static str] = &{
                let values: &[$name] = $values;
                let mut words = [""; <$name as $crate::named_enum::NamedEnum>::VALUES.len()];
                let mut index = 0;
                while index < words.len() {
                    words[index] = values[index].name();
                    index += 1;
                }
                words
            };

            fn dictionary() -> arrow_array::ArrayRef {
                static MADE: std::sync::OnceLock<arrow_array::ArrayRef> = std::sync::OnceLock::new();
                MADE.get_or_init(|| std::sync::Arc::new(arrow_array::StringArray::from_iter_values(Self::WORDS))).clone()
            }
        }
    };
}
pub(crate) use named_enum;

named_enum!(rgp_format::Stage: rgp_format::Stage::ALL);
named_enum!(rgp_format::occupancy::Limiter: rgp_format::occupancy::Limiter::ALL);
named_enum!(rgp_format::isa::Category: rgp_format::isa::Category::ALL);
named_enum!(rgp_format::sqtt::graphics::CullMode: rgp_format::sqtt::graphics::CullMode::ALL);
named_enum!(rgp_format::sqtt::graphics::DepthOrder: rgp_format::sqtt::graphics::DepthOrder::ALL);
named_enum!(rgp_format::sqtt::graphics::Topology: rgp_format::sqtt::graphics::Topology::ALL);
named_enum!(rgp_format::code::pipes::Pipe: rgp_format::code::pipes::Pipe::ALL);
named_enum!(rgp_format::code::RayFunctionKind: rgp_format::code::RayFunctionKind::ALL);
named_enum!(rgp_format::diagnostic::Severity: rgp_format::diagnostic::Severity::ALL);
