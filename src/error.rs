//! The one error type.

use crate::Float;
use smallvec::SmallVec;
use std::fmt;

/// The result of every call in this crate that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong, for callers that handle some failures and pass on the rest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A parameter breaks its family's rule. A sampler such as HMC can reject the point and carry on.
    InvalidParameter,
    /// An argument other than a parameter is out of range, or does not fit the element type.
    InvalidValue,
    /// Shapes do not broadcast, or an array has the wrong shape.
    Shape,
    /// An axis, an index or a name does not exist.
    Index,
    /// A size overflows, or its memory cannot be allocated.
    TooLarge,
    /// The quantity is not available for this distribution.
    Unsupported,
    /// A file cannot be read or written.
    File,
}

/// A failure, with a message that names its cause.
///
/// ```
/// use ndprob::{ErrorKind, broadcast_shapes};
///
/// let error = broadcast_shapes(&[&[2], &[3]]).unwrap_err();
/// assert_eq!(error.kind(), ErrorKind::Shape);
/// ```
#[derive(Clone)]
pub struct Error(Box<Inner>);

#[derive(Clone)]
struct Inner {
    kind: ErrorKind,
    detail: Detail,
}

#[derive(Clone)]
enum Detail {
    Message(String),
    /// Formatted only when shown, because HMC builds and drops these in its inner loop.
    Element {
        owner: &'static str,
        name: &'static str,
        index: SmallVec<[usize; 4]>,
        value: f64,
        /// An `f32` is shown as -0.1, and not as -0.10000000149.
        single: bool,
        rule: &'static str,
    },
}

impl Error {
    /// An error of the caller's own, for callbacks that this crate runs.
    #[cold]
    pub fn new(kind: ErrorKind, message: impl fmt::Display) -> Self {
        Self(Box::new(Inner { kind, detail: Detail::Message(message.to_string()) }))
    }

    /// The class of the failure.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// Reads `{owner}: {name}{index} is {value}, but must be {rule}`.
    #[cold]
    pub(crate) fn element<T: Float>(
        kind: ErrorKind,
        (owner, name): (&'static str, &'static str),
        index: &[usize],
        value: T,
        rule: &'static str,
    ) -> Self {
        let (value, single) = (value.widen(), T::SINGLE);
        Self(Box::new(Inner {
            kind,
            detail: Detail::Element { owner, name, index: index.into(), value, single, rule },
        }))
    }

    /// Puts `context: ` before the message.
    #[cold]
    pub(crate) fn within(self, context: impl fmt::Display) -> Self {
        Self::new(self.kind(), format_args!("{context}: {self}"))
    }
}

/// Builds an [`Error`] from the name of a kind and a format string.
macro_rules! error {
    ($kind:ident, $($message:tt)+) => {
        $crate::Error::new($crate::ErrorKind::$kind, format_args!($($message)+))
    };
}
pub(crate) use error;

/// Returns an [`Error`] unless the condition holds.
macro_rules! ensure {
    ($condition:expr, $kind:ident, $($message:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            return Err($crate::error::error!($kind, $($message)+));
        }
    };
}
pub(crate) use ensure;

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0.detail {
            Detail::Message(message) => f.write_str(message),
            Detail::Element { owner, name, index, value, single, rule } => {
                write!(f, "{owner}: {name}")?;
                if !index.is_empty() {
                    write!(f, "{index:?}")?;
                }
                // `Debug` uses an exponent for extreme values, where `Display` prints hundreds of digits.
                let value = if *single { format!("{:?}", *value as f32) } else { format!("{value:?}") };
                write!(f, " is {}, but must be {rule}", value.trim_end_matches(".0"))
            }
        }
    }
}

// `fn main() -> Result<()>` prints this form, so it carries the message.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{self} ({:?})", self.kind())
    }
}

impl std::error::Error for Error {}
