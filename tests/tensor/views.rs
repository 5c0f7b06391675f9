use crate::tensor::support::*;

#[test]
fn reshaping_keeps_the_order_and_copies_only_when_ndarray_must() -> Result<()> {
    let shapes: [&[usize]; 8] =
        [&[24], &[2, 12], &[6, 4], &[4, 6], &[2, 3, 4], &[3, 2, 2, 2], &[1, 24, 1], &[2, 1, 3, 4]];
    for (from, to) in shapes.iter().flat_map(|&from| shapes.map(|to| (from, to))) {
        let (stored, row) = (layouts(&digits(from, 1)), digits(&from[from.len() - 1..], 2));
        for x in stored.iter().map(|x| x.view()).chain([row.expand(from)?]) {
            let (expected, what) = (x.to_shape(to).unwrap(), format!("{from:?} by {:?} to {to:?}", x.strides()));
            let actual = tensor::reshape(&x, to)?;
            assert_eq!((&actual, actual.is_view()), (&expected, expected.is_view()), "{what}");
            assert_eq!(x.view_as(to).ok(), expected.is_view().then(|| expected.view()), "{what}");
        }
    }
    assert_eq!(digits(&[2, 0], 1).view_as(&[0, 5])?.shape(), [0, 5]);
    assert_fails(digits(&[2, 3], 1).view_as(&[5]), ErrorKind::Shape, "6 elements");
    assert_fails(digits(&[2, 3], 1).t().view_as(&[6]), ErrorKind::Shape, "without a copy");
    Ok(())
}

#[test]
fn unfolding_gives_sliding_windows() -> Result<()> {
    for x in [&[7, 2][..], &[7, 0]].iter().flat_map(|shape| layouts(&digits(shape, 1))) {
        for (size, step, windows) in [(3, 2, 3), (7, 1, 1), (1, 3, 3), (0, 7, 2), (2, usize::MAX, 1)] {
            let expected =
                ArrayD::from_shape_fn(&[windows, x.shape()[1], size][..], |at| x[[at[0] * step + at[2], at[1]]]);
            assert_eq!(x.unfold(Axis(0), size, step)?, expected, "size {size}, step {step}, strides {:?}", x.strides());
        }
        assert_fails(x.unfold(Axis(0), 8, 1), ErrorKind::Shape, "window of 8");
        assert_fails(x.unfold(Axis(0), 1, 0), ErrorKind::InvalidValue, "step");
    }
    Ok(())
}

#[test]
fn views_agree_with_slicing() -> Result<()> {
    for mut x in [&[5, 1, 3][..], &[5, 1, 0]].iter().flat_map(|shape| layouts(&digits(shape, 1))) {
        let (plain, last) = (x.slice(s![.., 0, ..]).into_dyn(), x.shape()[2]);
        assert_eq!((tensor::squeeze(&x), x.squeeze_axis(Axis(1))?), (plain.view(), plain.view()));
        assert_eq!((plain.unsqueeze(Axis(1))?, tensor::select(&x, Axis(1), 0)?), (x.view(), plain.view()));
        assert_eq!((x.pad_front(4)?, x.pad_back(4)?), (x.view().insert_axis(Axis(0)), x.view().insert_axis(Axis(3))));
        assert_eq!(x.narrow(Axis(0), 1, 3)?, x.slice(s![1..4, .., ..]).into_dyn());
        assert_eq!(x.transpose(Axis(2), Axis(0))?, x.t());
        assert_eq!(x.permute(&[Axis(1), Axis(2), Axis(0)])?, plain.t().insert_axis(Axis(0)));
        assert_eq!(x.expand(&[2, 5, 4, last])?.slice(s![1, .., 3, ..]).into_dyn(), plain);
        let rows = |range| x.slice_axis(Axis(0), Slice::from(range));
        assert_eq!(x.split(Axis(0), 2)?, [rows(0..2), rows(2..4), rows(4..5)]);
        assert_eq!(x.split_sizes(Axis(0), &[1, 0, 4])?, [rows(0..1), rows(1..1), rows(1..5)]);
        assert!(tensor::contiguous(&x)?.is_standard_layout() && tensor::contiguous(&x)? == x);

        let mut expected = x.clone();
        expected.slice_mut(s![2.., .., ..]).fill(50.0);
        x.narrow_mut(Axis(0), 2, 2)?.fill(50.0);
        tensor::select_mut(&mut x, Axis(0), 4)?.fill(50.0);
        assert_eq!(x, expected);
    }
    Ok(())
}

#[test]
fn elements_are_reached_or_refused() -> Result<()> {
    let mut x = array![[1, 2], [3, 4]];
    *x.at_mut(&[1, 0])? = 7;
    assert_eq!((*x.t().at(&[0, 1])?, x.slice(s![1.., 1..]).item()?), (7, 4));
    assert_fails(x.at(&[0, 2]), ErrorKind::Index, "[0, 2]");
    assert_fails(x.at_mut(&[0]), ErrorKind::Index, "[0]");
    assert_fails(x.item(), ErrorKind::Shape, "[2, 2]");
    assert_fails(digits(&[0], 1).item(), ErrorKind::Shape, "[0]");
    Ok(())
}

#[test]
fn bad_axes_and_ranges_are_named() {
    let x = digits(&[2, 3], 1);
    assert_fails(x.squeeze_axis(Axis(0)), ErrorKind::Shape, "axis 0");
    assert_fails(x.unsqueeze(Axis(3)), ErrorKind::Index, "axis 3");
    assert_fails(x.narrow(Axis(1), 2, usize::MAX), ErrorKind::Index, "axis 1");
    assert_fails(x.transpose(Axis(2), Axis(0)), ErrorKind::Index, "axis 2");
    assert_fails(x.permute(&[Axis(1), Axis(1)]), ErrorKind::Index, "twice");
    assert_fails(x.permute(&[Axis(1)]), ErrorKind::Index, "1 axes");
    assert_fails(x.expand(&[2, 4]), ErrorKind::Shape, "axis 1");
    assert_fails(x.split(Axis(0), 0), ErrorKind::InvalidValue, "is 0");
    assert_fails(x.split_sizes(Axis(0), &[usize::MAX, 3]), ErrorKind::Shape, "length 2");
    assert_fails(tensor::select(&x, Axis(0), 2), ErrorKind::Index, "index 2");
}
