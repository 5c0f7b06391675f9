//! The broadcasting rule and the functions that apply it.

use crate::engine::cases;
use ndprob::ndarray::{ArrayD, array};
use ndprob::*;
use proptest::prelude::*;

fn shapes() -> impl Strategy<Value = Vec<usize>> {
    prop::collection::vec(prop_oneof![3 => Just(1), 1 => Just(0), 3 => 2..4_usize], 0..5)
}

/// The rule, one axis at a time from the right.
fn model(a: &[usize], b: &[usize]) -> Option<Vec<usize>> {
    let from_end = |shape: &[usize], i: usize| shape.iter().rev().nth(i).copied().unwrap_or(1);
    let axis = |i| match (from_end(a, i), from_end(b, i)) {
        (1, len) | (len, 1) => Some(len),
        (first, second) => (first == second).then_some(first),
    };
    (0..a.len().max(b.len())).rev().map(axis).collect()
}

fn joined(a: &[usize], b: &[usize]) -> Option<Vec<usize>> {
    broadcast_shapes(&[a, b]).ok().map(|shape| shape.to_vec())
}

proptest! {
    #![proptest_config(cases(2000))]

    #[test]
    fn the_rule_matches_the_model_and_commutes(a in shapes(), b in shapes()) {
        prop_assert_eq!(joined(&a, &b), model(&a, &b));
        prop_assert_eq!(joined(&a, &b), joined(&b, &a));
    }

    #[test]
    fn the_rule_is_associative_with_the_scalar_as_identity(a in shapes(), b in shapes(), c in shapes()) {
        let all = broadcast_shapes(&[&a, &b, &c]).ok().map(|shape| shape.to_vec());
        prop_assert_eq!(&all, &joined(&a, &b).and_then(|ab| joined(&ab, &c)));
        prop_assert_eq!(&all, &joined(&b, &c).and_then(|bc| joined(&a, &bc)));
        prop_assert_eq!(joined(&a, &[]), Some(a.clone()));
    }

    #[test]
    fn summing_to_a_shape_is_the_adjoint_of_stretching(a in shapes(), b in shapes()) {
        let Some(full) = model(&a, &b) else { return Ok(()) };
        let numbered = |shape: &[usize]| ArrayD::from_shape_vec(shape, (0..shape.iter().product::<usize>()).map(|i| (i * i % 17) as f64).collect()).unwrap();
        let (small, large) = (numbered(&a), numbered(&full));
        let stretched = broadcast_to(&small, &full).unwrap();
        prop_assert_eq!((&stretched.view() * &large).sum(), (&small * &sum_to_shape(&large, &a).unwrap()).sum());
    }
}

#[test]
fn zero_length_axes_stretch_only_from_one() {
    assert_eq!(broadcast_shapes(&[&[2, 2, 1], &[0]]).unwrap(), [2, 2, 0]);
    let message = broadcast_shapes(&[&[2, 1, 2], &[0]]).unwrap_err().to_string();
    assert!(message.contains("[2, 1, 2]") && message.contains("[0]") && message.contains("axis 2"), "{message}");
}

#[test]
fn stretching_copies_nothing() -> Result<()> {
    let column = array![[1.0_f32], [2.0]];
    let [stretched, _, scalar] = broadcast_all((&column, [1, 2, 3], 0.5))?;
    assert_eq!((stretched.view().as_ptr(), stretched.view().strides()), (column.as_ptr(), &[1, 0][..]));
    assert_eq!((scalar.view().strides(), scalar.view()[[1, 2]]), (&[0, 0][..], 0.5_f32));
    assert_eq!(expand_n(&column, 1 << 40)?.view().as_ptr(), column.as_ptr());
    Ok(())
}

#[test]
fn scalars_alone_have_rank_zero_until_asked() -> Result<()> {
    assert!(broadcast_all((1.0, 2.0))?.iter().all(|handle| handle.shape().is_empty()));
    assert_eq!(atleast_1d(1.0)?.shape(), [1]);
    assert_eq!(atleast_1d([[1.0, 2.0]])?.shape(), [1, 2]);
    assert_eq!(expand_n(1.0, 4)?.shape(), [4, 1]);
    Ok(())
}

#[test]
fn arrays_of_one_shape_come_back_untouched() -> Result<()> {
    let (first, second) = (array![["a", "b"]].into_dyn(), array![["c"], ["d"]].into_dyn());
    let views = broadcast_arrays([first.view(), second.t()])?;
    assert_eq!((views[1].as_ptr(), views[1].strides()), (second.as_ptr(), second.t().strides()));
    assert_eq!(broadcast_arrays([first.view(), second.view()])?[1], array![["c", "c"], ["d", "d"]].into_dyn());
    Ok(())
}
