//! Dense algebra for one parameter vector. Matrices are square and lie row after row. Sums have a fixed order.

pub fn dot(a: &[f64], b: &[f64]) -> f64 {
    // Four separate sums let the compiler use vector instructions.
    let ((a_fours, a_rest), (b_fours, b_rest)) = (a.as_chunks::<4>(), b[..a.len()].as_chunks::<4>());
    let mut sums = [0.0; 4];
    for (a, b) in a_fours.iter().zip(b_fours) {
        sums = [sums[0] + a[0] * b[0], sums[1] + a[1] * b[1], sums[2] + a[2] * b[2], sums[3] + a[3] * b[3]];
    }
    let mut sum = (sums[0] + sums[2]) + (sums[1] + sums[3]);
    for (a, b) in a_rest.iter().zip(b_rest) {
        sum += a * b;
    }
    sum
}

pub fn norm(vector: &[f64]) -> f64 {
    dot(vector, vector).sqrt()
}

/// Adds `factor` times `vector` to `sum`.
pub fn add_multiple(sum: &mut [f64], factor: f64, vector: &[f64]) {
    for (sum, term) in sum.iter_mut().zip(vector) {
        *sum += factor * term;
    }
}

/// Gives vᵀMv.
pub fn quadratic_form(matrix: &[f64], vector: &[f64]) -> f64 {
    let n = vector.len();
    (0..n).map(|row| vector[row] * dot(vector, &matrix[row * n..])).sum()
}

/// Replaces the lower triangle of a symmetric matrix of `n` rows with its Cholesky factor L. Gives false, and leaves
/// nothing of use there, if the matrix is not positive definite.
pub fn cholesky(matrix: &mut [f64], n: usize) -> bool {
    for i in 0..n {
        let (above, row) = matrix.split_at_mut(i * n);
        for j in 0..i {
            row[j] = (row[j] - dot(&row[..j], &above[j * n..])) / above[j * n + j];
        }
        let pivot = row[i] - dot(&row[..i], row);
        if !(pivot > 0.0 && pivot.is_finite()) {
            return false;
        }
        row[i] = pivot.sqrt();
    }
    true
}

/// Replaces b with the solution of Lx = b.
pub fn solve_lower(factor: &[f64], b: &mut [f64]) {
    let n = b.len();
    for i in 0..n {
        b[i] = (b[i] - dot(&b[..i], &factor[i * n..])) / factor[i * n + i];
    }
}

/// Replaces b with the solution of Lᵀx = b.
pub fn solve_upper(factor: &[f64], b: &mut [f64]) {
    let n = b.len();
    for i in (0..n).rev() {
        b[i] /= factor[i * n + i];
        let solved = b[i];
        add_multiple(&mut b[..i], -solved, &factor[i * n..]);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_factor_solves_a_system_and_an_indefinite_matrix_has_none() {
        let n = 7;
        let matrix = Vec::from_iter((0..n * n).map(|at| 1.0 + (at / n).min(at % n) as f64));
        let solution = Vec::from_iter((0..n).map(|i| i as f64 - 2.5));
        let mut b = Vec::from_iter(matrix.chunks(n).map(|row| dot(row, &solution)));
        assert_eq!(quadratic_form(&matrix, &solution), dot(&b, &solution));
        let mut factor = matrix.clone();
        assert!(cholesky(&mut factor, n));
        solve_lower(&factor, &mut b);
        solve_upper(&factor, &mut b);
        assert_eq!(b, solution);
        assert!(!cholesky(&mut [1.0, 2.0, 2.0, 1.0], 2));
    }
}
