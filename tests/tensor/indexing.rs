use crate::tensor::support::*;

fn redirected(mut at: IxDyn, axis: usize, index: usize) -> IxDyn {
    at[axis] = index;
    at
}

#[test]
fn gather_and_scatter_agree_with_a_naive_model() -> Result<()> {
    let cases: [(&[usize], usize, &[usize]); 8] = [
        (&[9], 0, &[1300]),
        (&[4, 5, 6], 0, &[7, 5, 6]),
        (&[4, 5, 6], 1, &[1, 70, 6]),
        (&[4, 5, 6], 2, &[4, 5, 1]),
        (&[1], 0, &[1]),
        (&[300, 400], 1, &[300, 301]),
        (&[4, 5], 1, &[4, 0]),
        (&[0, 5], 1, &[1, 2]),
    ];
    for (shape, axis, picks) in cases {
        let (plain, picks) = (digits(shape, 1), indices(picks, shape[axis]));
        let result = redirected(IxDyn(shape), axis, picks.shape()[axis]);
        let source = |at: IxDyn| redirected(at.clone(), axis, broadcast_at(&picks, at.slice()));
        let (gathered, values) =
            (ArrayD::from_shape_fn(result.clone(), |at| plain[source(at)]), digits(result.slice(), 2));
        let (mut replaced, mut added) = (plain.clone(), plain.clone());
        for (at, &value) in values.indexed_iter() {
            replaced[source(at.clone())] = value;
            added[source(at)] += value;
        }
        for (mut x, picks) in layouts(&plain).into_iter().zip(layouts(&picks).iter().rev()) {
            let what = format!("{shape:?} by {:?} along {axis}", x.strides());
            assert_eq!(on_threads(3, || x.gather(Axis(axis), picks))?, gathered, "{what}");
            x.scatter_add(Axis(axis), picks, &values)?;
            assert_eq!(x, added, "{what}");
            x.scatter(Axis(axis), picks, &values)?;
            assert_eq!(x, replaced, "{what}");
        }
    }
    assert_eq!(array![[1, 2]].gather(Axis(1), array![[1], [0]])?, array![[2], [1]].into_dyn());
    Ok(())
}

#[test]
fn slices_are_selected_and_added() -> Result<()> {
    for shape in [&[4, 5, 6][..], &[4, 5, 0]] {
        for (axis, picks) in [(Axis(0), &[3, 0, 3][..]), (Axis(1), &[4, 4, 1]), (Axis(2), &[])] {
            for mut x in layouts(&digits(shape, 1)) {
                let (selected, mut expected) = (x.index_select(axis, picks)?, x.clone());
                assert_eq!(selected, x.select(axis, picks));
                picks
                    .iter()
                    .zip(selected.axis_iter(axis))
                    .for_each(|(&i, slice)| expected.index_axis_mut(axis, i).scaled_add(1.0, &slice));
                x.index_add(axis, picks, &selected)?;
                assert_eq!(x, expected, "{shape:?} along {axis:?}");
            }
        }
    }
    Ok(())
}

#[test]
fn masks_pick_elements_in_row_major_order() -> Result<()> {
    for mut x in layouts(&array![[1, 2, 3], [4, 5, 6]].into_dyn()) {
        assert_eq!(x.masked_select(array![[false], [true]])?, array![4, 5, 6]);
        assert_eq!(x.masked_select(false)?.len(), 0);
        x.masked_copy([true, false, true], array![[10, 40], [20, 50], [30, 60]].t())?;
        assert_eq!(x, array![[10, 2, 20], [30, 5, 40]].into_dyn());
    }
    let mut empty = digits(&[0, 2], 1);
    empty.masked_copy(true, [0.0; 0])?;
    assert_eq!(empty.masked_select([true, true])?.len(), 0);
    Ok(())
}

#[test]
fn bad_indices_are_named_before_anything_is_written() {
    let mut x = array![[1, 2, 3], [4, 5, 6]];
    let late = array![[0], [3]];
    assert_fails(x.gather(Axis(1), &late), ErrorKind::Index, "index[1, 0] is 3, which is outside axis 1");
    assert_fails(x.gather(Axis(1), array![[usize::MAX]]), ErrorKind::Index, "outside");
    assert_fails(x.gather(Axis(1), [0]), ErrorKind::Shape, "rank");
    assert_fails(x.gather(Axis(0), array![[0, 0]]), ErrorKind::Shape, "gathering");
    assert_fails(digits(&[0], 1).gather(Axis(0), [0]), ErrorKind::Index, "outside");
    assert_fails(x.scatter(Axis(1), &late, 0), ErrorKind::Index, "[1, 0] is 3");
    assert_fails(x.scatter_add(Axis(1), array![[0]], [1, 2]), ErrorKind::Shape, "[2]");
    assert_fails(x.index_select(Axis(0), &[0, 2]), ErrorKind::Index, "[1] is 2");
    assert_fails(x.index_add(Axis(0), &[0, 2], 1), ErrorKind::Index, "[1] is 2");
    assert_fails(x.index_add(Axis(2), &[0], 1), ErrorKind::Index, "axis 2");
    assert_fails(x.masked_copy(true, [0; 5]), ErrorKind::Shape, "picks 6 elements");
    assert_fails(x.masked_fill([true, false], 0), ErrorKind::Shape, "[2]");
    assert_eq!(x, array![[1, 2, 3], [4, 5, 6]]);
}

#[test]
fn indices_may_be_an_array_or_anything_that_derefs_to_a_list() -> Result<()> {
    let (x, expected) = (array![10, 20, 30], array![30, 10]);
    let resampled = ndprob::monte_carlo::Weights::from_log([f64::NEG_INFINITY, 0.0, f64::NEG_INFINITY])?.resample(
        ndprob::monte_carlo::Resampling::Systematic,
        2,
        ndprob::Key::new(1),
    )?;
    assert_eq!(x.index_select(Axis(0), &resampled)?, array![20, 20]);
    assert_eq!(x.index_select(Axis(0), &array![0, 1, 2].slice(s![..;-2]))?, expected);
    assert_eq!(x.index_select(Axis(0), &std::rc::Rc::new(vec![2, 0]))?, expected);
    assert_eq!(x.index_select(Axis(0), &ndprob::Shape::from([2, 0]))?, expected);
    assert_eq!(x.index_select(Axis(0), &[])?.len(), 0);
    assert_fails(x.index_select(Axis(0), &array![[0]]), ErrorKind::Shape, "one axis");
    Ok(())
}
