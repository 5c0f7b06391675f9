//! A positive definite matrix, kept as its Cholesky factor.

use crate::column::{Column, MatrixForm};
use crate::constraint::Domain;
use crate::engine::{Operand, Vigil};
use crate::error::ensure;
use crate::kernel::Declaration;

use crate::{Float, Result};

/// A matrix as a constructor was given it, under its name.
pub(crate) struct Matrix<'a, T> {
    pub name: &'static str,
    form: MatrixForm,
    operand: Operand<'a, T>,
}

impl<'a, T: Float> Matrix<'a, T> {
    pub fn itself(name: &'static str, operand: Operand<'a, T>) -> Self {
        Self { name, form: MatrixForm::Itself, operand }
    }

    pub fn factor(operand: Operand<'a, T>) -> Self {
        Self { name: "scale_tril", form: MatrixForm::Factor, operand }
    }

    pub fn precision(operand: Operand<'a, T>) -> Self {
        Self { name: "precision", form: MatrixForm::Inverse, operand }
    }

    /// The length of each side.
    pub fn dim(&self, own: &Declaration<'a, T>) -> Result<usize> {
        let (event, shape) = (own.event_of(self.name, &self.operand, 2)?, self.operand.shape());
        ensure!(event[0] == event[1], Shape, "{}: {} has shape {shape:?}, but must be square", own.family, self.name);
        Ok(event[0])
    }

    /// Adds the matrix, the table `factor`, and the table `log_det`: half the logarithm of its determinant.
    ///
    /// Each distinct matrix is factorised now, once.
    pub fn declare(self, own: &mut Declaration<'a, T>) -> Result<()> {
        self.declare_as(own, ["factor", "log_det"])
    }

    /// The same, with other names for the two tables.
    pub fn declare_as(self, own: &mut Declaration<'a, T>, [factor, log_det]: [&'static str; 2]) -> Result<()> {
        let Self { name, form, operand } = self;
        let [dim, _] = own.matrix(name, operand, Domain::Finite)?;
        let recipe: for<'t> fn([Column<'t>; 4]) -> Column<'t> = match form {
            MatrixForm::Itself => |[matrix, ..]| matrix.factor(MatrixForm::Itself),
            MatrixForm::Factor => |[matrix, ..]| matrix.factor(MatrixForm::Factor),
            MatrixForm::Inverse => |[matrix, ..]| matrix.factor(MatrixForm::Inverse),
        };
        own.stored(factor, dim * dim, &[name], recipe)?;
        own.verify(
            (factor, name),
            Vigil::OnFailure,
            |factor| !factor[0].is_nan(),
            move |matrix| {
                let fault =
                    form.factorize(matrix, T::epsilon().widen().sqrt(), &mut matrix.to_vec(), &mut matrix.to_vec());
                fault.expect_err("this is the factorisation that just failed")
            },
        )?;
        own.derive(log_det, 1, &[factor], |[factor, ..]| factor.log_det())
    }
}
