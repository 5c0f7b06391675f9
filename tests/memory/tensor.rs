use super::{counted, peak};
use crate::tensor::support::*;

#[test]
fn reductions_allocate_only_their_result_and_scratch() {
    type Reduce = fn(&ArrayD<f64>, &[Axis]) -> Result<ArrayD<f64>>;
    let reductions: [(&str, Reduce); 7] = [
        ("sum", |x, axes| x.sum_over(axes)),
        ("max", |x, axes| x.max_over(axes)),
        ("var", |x, axes| x.var_over(axes, 0)),
        ("logsumexp", |x, axes| x.logsumexp(axes)),
        ("softmax", |x, axes| x.softmax(axes)),
        ("dot", |x, axes| tensor::dot(x, x, axes)),
        ("distance", |x, axes| tensor::distance(x, 1.0, axes, 2.0)),
    ];
    // The input takes 8 MB.
    for x in layouts(&digits(&[1024, 1024], 1)) {
        for (name, reduce) in reductions {
            for axes in [&[Axis(0)][..], &[Axis(1)], &[Axis(0), Axis(1)]] {
                counted(1, || {
                    let mut result = 0;
                    let most = peak(|| reduce(&x, axes).map(|array| result = 8 * array.len()));
                    let scratch = most - result;
                    assert!(scratch < 300_000, "{name} by {:?} over {axes:?} took {scratch} bytes", x.strides());
                });
            }
        }
    }
}
