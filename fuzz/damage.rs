//! Damages a text in ways that leave most of it readable.

use crate::model::random::Random;

/// What a number may be replaced by, between `|`.
const EXTREMES: &str = "0|-1|0.5|64|2147483648|4294967296|9223372036854775807|18446744073709551616|1e308|1e-320|NaN|INF||é|\u{2028}|\0";

/// Replaces, drops or repeats a few lines, words, numbers or marks.
pub fn mutate(seed: &str, random: &mut Random) -> String {
    let mut pick = |among: usize| random.below(among as u64) as usize;
    let (mut text, extremes) = (seed.to_owned(), EXTREMES.split('|').collect::<Vec<_>>());
    for _ in 0..=pick(2) {
        let characters = text.as_bytes();
        let is_word = |at: usize| characters[at].is_ascii_alphanumeric() || characters[at] > 127;
        let by_lines = pick(4) == 0;
        let is_end = |&at: &usize| match by_lines {
            true => characters[at - 1] == b'\n',
            false => !is_word(at - 1) || !is_word(at),
        };
        let cuts: Vec<_> =
            [0].into_iter().chain((1..text.len()).filter(is_end)).chain([text.len()]).collect();
        let mut parts: Vec<_> = cuts.windows(2).map(|pair| &text[pair[0]..pair[1]]).collect();
        let numbers: Vec<_> = (0..parts.len()).filter(|&at| parts[at].parse::<u64>().is_ok()).collect();
        let is_value = |&at: &usize| {
            [">", "\""].contains(&parts[at - 1]) && parts[at].starts_with(char::is_alphanumeric)
        };
        let values: Vec<_> = (1..parts.len()).filter(is_value).collect();
        let (to, from) = (pick(parts.len()), pick(parts.len()));
        match pick(18) {
            12.. if !values.is_empty() => {
                parts[values[pick(values.len())]] = parts[values[pick(values.len())]]
            }
            0..5 if !numbers.is_empty() => {
                parts[numbers[pick(numbers.len())]] = extremes[pick(extremes.len())]
            }
            0..7 => parts[to] = parts[from],
            7 => parts.truncate(to),
            8 | 9 | 12 | 13 => parts.insert(to, parts[from]),
            _ => parts[to] = "",
        }
        text = parts.concat();
    }
    text
}
