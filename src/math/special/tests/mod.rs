//! Checks all of `math` against mpmath. `scripts/special_reference.py` writes the tables.

mod functions;
mod tails;

/// The rows of a table whose first cells are `key`, as numbers.
pub(super) fn rows<'a>(table: &'a str, key: &str) -> Vec<Vec<f64>> {
    let cells = |line: &'a str| line.strip_prefix(key)?.strip_prefix('\t');
    let numbers = |cells: &str| cells.split('\t').map(|cell| cell.parse().unwrap()).collect();
    let rows: Vec<_> = table.lines().filter_map(cells).map(numbers).collect();
    assert!(!rows.is_empty(), "no rows for {key}");
    rows
}
