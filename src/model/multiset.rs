//! Multisets, as lists of things with their numbers of copies.

/// Sorts the list and leaves each thing in it once. It fails if the copies overflow.
pub fn gather<T: Copy + Ord>(multiset: &mut Vec<(T, u64)>) -> Option<()> {
    let mut fits = true;
    multiset.sort_unstable();
    multiset.dedup_by(|later, first| {
        if later.0 == first.0 {
            fits &= first.1.checked_add(later.1).map(|sum| first.1 = sum).is_some();
        }
        later.0 == first.0
    });
    fits.then_some(())
}
