//! The macro that turns scalar mathematics into a batched distribution.

/// Declares a distribution type for a struct that implements [`Family`](crate::custom::Family) and
/// [`Summary`](crate::custom::Summary).
///
/// Each `fn` becomes a constructor. It lists up to five parameters, each with a [`Domain`](crate::custom::Domain), and
/// its body builds the struct from them, as numbers of type `R`. Gradients are taken through the body, so they come in
/// the terms that the user gave. All constructors take the same number of parameters. A rule that relates parameters
/// goes before the body, as `where high: "above low" if high > low;`.
///
/// ```
/// use ndprob::custom::{Family, Summary};
/// use ndprob::math::{Real, Tails, ln, ln_1p};
/// use ndprob::prelude::*;
///
/// #[derive(Clone, Copy)]
/// struct LomaxAt<R> {
///     alpha: R,
/// }
///
/// impl<R: Real> Family<R> for LomaxAt<R> {
///     fn support(self) -> (R, R) {
///         (R::of(0.0), R::of(f64::INFINITY))
///     }
///
///     fn log_kernel(self, x: R) -> R {
///         ln(self.alpha) - (self.alpha + 1.0) * ln_1p(x)
///     }
///
///     fn tails(self, x: R) -> Tails<R> {
///         Tails::from_log_sf(-self.alpha * ln_1p(x))
///     }
/// }
///
/// impl Summary for LomaxAt<f64> {}
///
/// ndprob::family! {
///     /// The Lomax distribution with unit scale.
///     pub struct Lomax;
///
///     /// From the tail index.
///     fn new(alpha: Positive) -> LomaxAt { LomaxAt { alpha } }
/// }
///
/// let median: f64 = Lomax::new(1.0)?.median()?.item()?;
/// assert!((median - 1.0).abs() < 1e-12);
/// # Ok::<(), ndprob::Error>(())
/// ```
#[macro_export]
macro_rules! family {
    (
        $(#[$meta:meta])*
        $visibility:vis struct $name:ident;
        $(
            $(#[$form_meta:meta])*
            fn $form:ident($($parameter:ident: $domain:ident),+ $(,)?) -> $at:ident
            $(where $($blamed:ident: $rule:literal if $holds:expr;)+)?
            $body:block
        )+
    ) => {
        $(#[$meta])*
        $visibility struct $name<'a, T: $crate::Float = f64>(
            $crate::__private::Univariate<'a, T, $name<'static>, { [$([$(stringify!($parameter)),+].len()),+][0] }>,
        );

        #[allow(non_camel_case_types, unused_variables, unused_mut)]
        const _: () = {
            use $crate::__private as private;

            enum Constructor {
                $($form),+
            }

            $(
                struct $form {}

                impl private::Form for $form {
                    const SPEC: &'static private::Spec = &private::Spec {
                        family: stringify!($name),
                        constructor: stringify!($form),
                        parameters: &[$((stringify!($parameter), $crate::custom::Domain::$domain)),+],
                        rules: &[$($((stringify!($blamed), $rule)),+)?],
                    };
                    type At<R: $crate::math::Real> = $at<R>;
                    type Scalar = $at<f64>;

                    #[inline(always)]
                    fn at<R: $crate::math::Real>(parameters: [R; private::MAX_PARAMETERS]) -> $at<R> {
                        let [$($parameter),+, ..] = parameters;
                        $(let $parameter = $crate::custom::Domain::$domain.without_negative_zero($parameter);)+
                        $body
                    }

                    #[inline(always)]
                    fn scalar(parameters: [f64; private::MAX_PARAMETERS]) -> $at<f64> {
                        Self::at(parameters)
                    }

                    #[inline(always)]
                    fn broken_rule<R: $crate::math::Real>(parameters: [R; private::MAX_PARAMETERS]) -> Option<usize> {
                        let [$($parameter),+, ..] = parameters;
                        let holds: &[bool] = &[$($($holds),+)?];
                        holds.iter().position(|holds| !holds)
                    }
                }
            )+

            impl<'a, T: $crate::Float> $name<'a, T> {
                $(
                    $(#[$form_meta])*
                    #[inline(always)]
                    pub fn $form($($parameter: impl $crate::IntoOperand<'a, T>),+) -> $crate::Result<Self> {
                        if let [$(Some($parameter)),+] = [$($crate::IntoOperand::as_simple(&$parameter)),+] {
                            return private::Univariate::of_simple::<$form>(Constructor::$form as usize, [$($parameter),+]).map(Self);
                        }
                        Ok(Self(private::Univariate::new::<$form>(Constructor::$form as usize, [$($parameter.into_operand()?),+])?))
                    }
                )+
            }

            impl private::Declared for $name<'static> {
                const SPECS: &'static [&'static private::Spec] = &[$(<$form as private::Form>::SPEC),+];

                #[inline(always)]
                fn visit<V: private::Visitor>(constructor: usize, visitor: V) -> V::Output {
                    $(
                        if constructor == Constructor::$form as usize {
                            return visitor.visit::<$form, { 2 + [$(stringify!($parameter)),+].len() }>();
                        }
                    )+
                    unreachable!("every batch comes from a constructor")
                }
            }

            impl<T: $crate::Float> private::OfScalars for $name<'static, T> {
                type Float = T;
                type Declared = $name<'static>;

                fn from_operands(constructor: usize, operands: &[$crate::Operand<'static, T>]) -> $crate::Result<Self> {
                    private::Univariate::of_constructor(constructor, operands).map(Self)
                }
            }

            impl<T: $crate::Float> Clone for $name<'_, T> {
                fn clone(&self) -> Self {
                    Self(self.0.clone())
                }
            }

            $crate::__distribution!(
                $name,
                private::Univariate<'a, T, $name<'static>, { [$([$(stringify!($parameter)),+].len()),+][0] }>
            );
        };
    };
}
