//! The fit of any family of single numbers.

use super::anatomy::Anatomy;
use super::batch::{self, Fittable, Model, Unknown};
use super::fitted::Build;
use super::likelihood::Likelihood;
use super::problem::{Outcome, Problem, Solution};
use super::special::{Special, special};
use super::{Fit, FitOptions, Fitted, general, mixture, position};
use crate::distribution::unknown_name;
use crate::engine::Operand;
use crate::error::ensure;
use crate::kernel::{End, Formulas, OfScalars};
use crate::shape::Shape;
use crate::{Float, Result, Triangular};
use ndarray::Axis;
use std::any::TypeId;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

/// The most components of a mixture. Its last search takes time of the order of their number cubed.
const COMPONENTS: usize = 100;

impl<D: OfScalars> Fit<D::Float> for D {}

impl<D: OfScalars> Fittable<D::Float> for D {
    fn model(_: &Operand<'_, D::Float>, options: &FitOptions<'_, D::Float>) -> Result<Model> {
        chosen_model(&Formulas::of::<D::Declared>(), options)
    }

    fn build(constructor: usize, parameters: &[Operand<'static, D::Float>]) -> Result<Self> {
        D::from_operands(constructor, parameters)
    }
}

/// A fit of a family that is known only at run time.
pub(crate) fn fit_family<D, T: Float>(
    constructors: &[Formulas],
    build: Build<D, T>,
    data: (&Operand<'_, T>, Axis),
    options: &FitOptions<'_, T>,
) -> Result<Fitted<D, T>> {
    Fitted::new(&chosen_model(constructors, options)?, build, data, options)
}

/// Fails for data or weights that no family could be fitted to as one sample, and says whether the data are whole numbers.
pub(crate) fn check_sample<T: Float>(data: &Operand<'_, T>, options: &FitOptions<'_, T>) -> Result<bool> {
    let is_whole = Arc::new(AtomicBool::new(false));
    let seen = is_whole.clone();
    let solve = move |problem: &Problem| {
        seen.store(problem.values.iter().chain(&problem.highs).all(|x| x.floor() == *x), Relaxed);
        Ok(Solution::without_maximum(Vec::new(), 0.0))
    };
    let model = Model::new("Catalog", Vec::new(), solve);
    let options = FitOptions { weights: options.weights.clone(), highs: options.highs.clone(), ..FitOptions::new() };
    let found = batch::fit(&model, data, Axis(0), &options)?;
    ensure!(found.status.ndim() == 0, Shape, "Catalog fit: the data and the weights must be vectors");
    ensure!(found.weight.sum() > 0.0, InvalidValue, "Catalog fit: every weight is 0");
    Ok(is_whole.load(Relaxed))
}

/// The model of the constructor that the options name.
fn chosen_model<T: Float>(constructors: &[Formulas], options: &FitOptions<'_, T>) -> Result<Model> {
    let (names, first) = (|| constructors.iter().map(|own| own.spec.constructor), constructors[0]);
    let model = || {
        let wanted = options.constructor.as_deref().unwrap_or(first.spec.constructor);
        let number =
            names().position(|name| name == wanted).ok_or_else(|| unknown_name("constructor", wanted, names()))?;
        let mut formulas = constructors[number];
        if options.is_shifted {
            ensure!(!formulas.is_discrete, Unsupported, "a discrete family cannot be shifted");
            ensure!(
                Anatomy::of(&formulas).location.is_empty(),
                Unsupported,
                "it has a location already, so it needs no shift"
            );
            formulas.is_shifted = true;
        }
        model_of(formulas, options)
    };
    model().map_err(|error| error.within(format_args!("{} fit", first.spec.family)))
}

pub(super) fn model_of<T: Float>(formulas: Formulas, options: &FitOptions<'_, T>) -> Result<Model> {
    let (components, (names, domains)) = (options.components, formulas.parameters().unzip::<_, _, Vec<_>, Vec<_>>());
    for (name, values) in options.fixed.iter().chain(&options.starts).chain(&options.each) {
        if let Ok(k) = position(&names, name) {
            domains[k].check((formulas.spec.family, names[k]), values)?;
        }
    }
    let mut parameters: Vec<_> =
        names.iter().map(|name| Unknown::new(name, components.as_slice(), components.unwrap_or(1))).collect();
    if let Some(count) = components {
        ensure!(
            (1..=COMPONENTS).contains(&count),
            InvalidValue,
            "there are {count} components, but must be 1 to {COMPONENTS}"
        );
        let is_simple = options.window.is_none() && options.each.is_empty();
        ensure!(is_simple, Unsupported, "a mixture can be neither truncated nor have parameters for each observation");
        parameters.push(Unknown::new("weights", &[count], count - 1));
    }
    let solver = Solver {
        special: special(formulas.family).filter(|_| !formulas.is_shifted),
        formulas,
        anatomy: OnceLock::new(),
    };
    let (admits, rule) = solver.admitted();
    Ok(Model {
        family: formulas.spec.family,
        parameters,
        event: Shape::default(),
        admits,
        rule,
        solve: Box::new(move |problem| match components {
            Some(count) => mixture::solve(&solver, problem, count),
            None => solver.solve(problem),
        }),
        formulas: Some(formulas),
        components,
        covariance: None,
    })
}

/// Fits one constructor of one family.
pub struct Solver {
    pub formulas: Formulas,
    special: Option<Special>,
    anatomy: OnceLock<Anatomy>,
}

impl Solver {
    #[inline]
    pub fn anatomy(&self) -> &Anatomy {
        self.anatomy.get_or_init(|| Anatomy::of(&self.formulas))
    }

    /// The test of the values that some parameters can give, and that rule in words.
    #[inline]
    #[allow(clippy::type_complexity)]
    fn admitted(&self) -> (Box<dyn Fn(&[f64]) -> bool + Sync>, String) {
        if let Some(Special { admits: (test, rule), .. }) = self.special {
            return (Box::new(move |x| test(x[0])), rule.into());
        }
        let fixed = |side: usize, open: f64| if let End::Fixed(end) = self.anatomy().ends[side] { end } else { open };
        let (low, high, is_discrete) =
            (fixed(0, f64::NEG_INFINITY), fixed(1, f64::INFINITY), self.formulas.is_discrete);
        let limits = [(low, "least"), (high, "most")].into_iter().filter(|(end, _)| end.is_finite());
        let limits: String = limits.map(|(end, word)| format!(" and at {word} {end}")).collect();
        let rule = format!("{}{limits}", if is_discrete { "a whole number" } else { "finite" });
        (Box::new(move |x| low <= x[0] && x[0] <= high && (!is_discrete || x[0].fract() == 0.0)), rule)
    }

    /// The family's own method, if it has one for this problem.
    #[inline]
    pub fn by_special(&self, problem: &Problem) -> Option<Outcome> {
        let is_triangle = self.formulas.family == TypeId::of::<Triangular<'static>>();
        let suits = self.formulas.constructor == 0
            && problem.is_plain()
            && !(is_triangle && problem.fixed.iter().any(Option::is_some));
        let Special { kinds, harmless, solve, .. } = self.special.filter(|_| suits)?;
        let likelihood = Likelihood { problem, family: &self.formulas, kinds };
        Some(
            if is_triangle { Ok(()) } else { likelihood.check_given(harmless) }
                .map_err(Into::into)
                .and_then(|()| solve(&likelihood)),
        )
    }

    #[inline]
    pub fn solve(&self, problem: &Problem) -> Outcome {
        self.by_special(problem).unwrap_or_else(|| {
            let points = problem.simplified();
            if points.weights.is_empty() {
                return Ok(Solution::without_maximum(vec![f64::NAN; problem.fixed.len()], 0.0));
            }
            let hint =
                self.by_special(&points).and_then(Result::ok).filter(|own| own.status == super::FitStatus::Converged);
            general::solve(&self.formulas, self.anatomy(), problem, points, hint.map(|own| own.values))
        })
    }
}
