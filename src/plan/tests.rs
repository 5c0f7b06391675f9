//! Where tiles end, and the way that gradients take through tables.

use super::*;
use crate::engine::{Destination, IntoOperand, Sink, collect};
use ndarray::{Array2, ArrayD, ArrayView2, s};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// The products of two arrays, and their sum.
fn products(shape: &[usize], arrays: [ArrayView2<'_, f64>; 2]) -> Result<(ArrayD<f64>, f64)> {
    let operands: [Operand<'_, f64>; 2] = [arrays[0].into_operand()?, arrays[1].into_operand()?];
    let arguments = operands.each_ref().map(|operand| Argument { operand, event: &[] });
    let (plan, mut total) = (Plan::new(shape, &[], &arguments, Effort::of(1)), [0.0]);
    let multiply = stage(|tile| Ok(tile.arguments[0] * tile.arguments[1]));
    plan.sum(None, Some(Sink { shape: &[], data: &mut total }), &mut [], None, &multiply)?;
    Ok((collect(|target| plan.fill(&[], target, &multiply))?, total[0]))
}

#[test]
fn tiles_that_follow_rows_change_no_result() -> Result<()> {
    for len in [31, 255, 256, 300, 512, 700, 1024, 1500, 2049, 5000] {
        let wide = Array2::from_shape_fn((7, 2 * len), |(i, j)| ((i + 3 * j * j) as f64).sin());
        let column = wide.slice(s![.., ..1]);
        for other in [wide.slice(s![..1, ..len]), wide.slice(s![.., 1..=len]), wide.slice(s![.., ..;2])] {
            let full =
                [column, other].map(|own| Array2::from_shape_fn((7, len), |at| own.broadcast((7, len)).unwrap()[at]));
            let found = products(&[7, len], [column, other])?;
            assert_eq!(found.0, (&full[0] * &full[1]).into_dyn(), "rows of {len}");
            assert_eq!(found, products(&[7, len], [full[0].view(), full[1].view()])?, "rows of {len}");
        }
    }
    Ok(())
}

#[test]
fn a_stored_table_is_derived_once_for_all_the_gradients_that_pass_through_it() -> Result<()> {
    const WIDTH: usize = 600;
    static CALLS: AtomicUsize = AtomicUsize::new(0);
    fn squares<'t>(slots: &[Column<'t>]) -> Column<'t> {
        slots.get(1).and_then(|table| table.present()).unwrap_or_else(|| {
            CALLS.fetch_add(1, Relaxed);
            slots[0] * slots[0]
        })
    }
    let mut slots: Vec<Slot<'_, f64>> = vec![
        Slot::parameter("vector", vec![3.0; WIDTH].into_operand()?, 1, true),
        Slot::table(&[WIDTH], [1, 1], 0b1, Derive::Plain(squares)),
        Slot::table(&[1], [2, 2], 0b11, Derive::Shared(Arc::new(|slots| Ok(squares(slots).sum())))),
    ];
    let values = Plan::new(&[], &slots, &[], Effort::of(1)).tabulate(1)?;
    slots[1].store(values);

    let both =
        stage(|Tile { slots, .. }| Ok(squares(slots).sum() + slots[2].present().unwrap_or(slots[0].constant(0.0))));
    let mut slopes = [0.0; WIDTH];
    let gradients = &mut [Some(Destination::Sink(Sink { shape: &[WIDTH], data: &mut slopes })), None, None];
    Plan::new(&[10], &slots, &[], Effort::of(1)).sum(None, None, gradients, None, &both)?;
    assert_eq!((slopes, CALLS.load(Relaxed)), ([10.0 * 2.0 * 6.0; WIDTH], 2));
    Ok(())
}
