use crate::tensor::support::*;
use ndprob::Shape;
use ndprob::ndarray::NewAxis;

#[test]
fn sizes_and_strides_follow_the_lengths() -> Result<()> {
    let shape = Shape::from([2, 3, 4]);
    assert_eq!((shape.rank(), shape.size()?, shape.len_of(Axis(1))?), (3, 24, 3));
    assert_eq!((shape.size_along(&[Axis(2), Axis(0)])?, shape.size_along(&[])?), (8, 1));
    assert_eq!(shape.row_major_strides()?, [12, 4, 1]);
    assert_eq!(shape.column_major_strides()?, [1, 2, 6]);
    assert_eq!(shape.masked_strides(&[true, true, false])?, [3, 1, 0]);
    assert_eq!(Shape::from([2, 0, 4]).row_major_strides()?, [4, 4, 1]);
    assert_eq!(shape.to_string(), "(2, 3, 4)");
    assert_fails(shape.len_of(Axis(3)), ErrorKind::Index, "axis 3");
    assert_fails(shape.size_along(&[Axis(1), Axis(1)]), ErrorKind::Index, "axis 1 is named twice");
    assert_fails(shape.masked_strides(&[true]), ErrorKind::Shape, "1 axes");
    let wraps = Shape::from([3, 7, 29, 36760123, 823996703]);
    assert_fails(wraps.row_major_strides(), ErrorKind::TooLarge, "overflows");
    assert_fails(wraps.column_major_strides(), ErrorKind::TooLarge, "overflows");
    Ok(())
}

#[test]
fn predicates_classify_shapes() {
    let tests = [
        Shape::is_scalar,
        Shape::is_scalar_equivalent,
        Shape::is_vector,
        Shape::is_row_vector,
        Shape::is_column_vector,
        Shape::is_vector_like,
        Shape::is_matrix,
    ];
    let table: [(&[usize], &str); 8] = [
        (&[], "yy...y."),
        (&[1], ".yy..y."),
        (&[0], "..y..y."),
        (&[1, 1], ".y.yyyy"),
        (&[1, 3], "...y.yy"),
        (&[3, 1], "....yyy"),
        (&[2, 3], "......y"),
        (&[1, 3, 1], ".....y."),
    ];
    for (shape, expected) in table {
        let found: String = tests.iter().map(|test| if test(&Shape::new(shape)) { 'y' } else { '.' }).collect();
        assert_eq!(found, expected, "{shape:?}");
    }
}

#[test]
fn soft_equality_matches_a_vector_with_a_row_or_column() {
    let (vector, row) = (Shape::from([3]), Shape::from([1, 3]));
    assert!(vector.soft_eq(&[3, 1]) && vector.soft_eq(&row) && row.soft_eq(&vector) && row.soft_eq(&row));
    assert!(!row.soft_eq(&[3, 1]) && !vector.soft_eq(&[1, 3, 1]) && !vector.soft_eq(&[4, 1]) && vector != row);
}

#[test]
fn sliced_shapes_agree_with_slicing() -> Result<()> {
    let (shape, data) = (Shape::from([10, 4]), Array::<u8, _>::zeros((10, 4)));
    for (start, end) in (-10..=10).flat_map(|start| (-10..=10).map(move |end| (start, end))) {
        for step in [-4, -1, 1, 3, 20] {
            let slices = s![start..end;step, NewAxis, -4];
            assert_eq!(*shape.sliced(slices)?, *data.slice(slices).shape(), "{start}..{end};{step}");
        }
    }
    assert_eq!(shape.sliced(s![..;3])?, [4, 4]);
    assert_eq!(shape.sliced(s![-99..99])?, [10, 4]);
    assert_fails(shape.sliced(s![.., 4]), ErrorKind::Index, "index 4 is outside axis 1");
    assert_fails(shape.sliced(s![-11]), ErrorKind::Index, "index -11");
    assert_fails(shape.sliced(s![.., .., ..]), ErrorKind::Index, "axis 2");
    let stuck = ndprob::ndarray::SliceInfoElem::Slice { start: 0, end: None, step: 0 };
    assert_fails(shape.sliced([stuck]), ErrorKind::InvalidValue, "step");
    Ok(())
}

#[test]
fn repeating_joining_and_padding_give_numpys_shapes() -> Result<()> {
    let shape = Shape::from([2, 3]);
    assert_eq!(shape.repeated(&[2], None)?, [12]);
    assert_eq!(shape.repeated(&[1, 0, 4], Some(Axis(1)))?, [2, 5]);
    assert_eq!(Shape::concatenated(&[&[2, 3], &[2, 0], &[2, 1]], Axis(1))?, [2, 4]);
    assert_eq!(shape.padded_front(4)?, [1, 1, 2, 3]);
    assert_eq!(shape.padded_back(3)?, [2, 3, 1]);
    assert_eq!(shape.padded_back(1)?, shape);
    assert_fails(shape.repeated(&[1, 2], Some(Axis(1))), ErrorKind::Shape, "2 counts");
    assert_fails(shape.repeated(&[usize::MAX], None), ErrorKind::TooLarge, "overflows");
    assert_fails(Shape::concatenated(&[&[2, 3], &[3, 3]], Axis(1)), ErrorKind::Shape, "array 1");
    assert_fails(Shape::concatenated(&[], Axis(0)), ErrorKind::Shape, "no arrays");
    assert_fails(shape.padded_front(usize::MAX), ErrorKind::TooLarge, "limit");
    Ok(())
}
