//! The draws of Markov chains as a file in NetCDF's classic format with 64-bit offsets. xarray opens that with SciPy
//! alone, and ArviZ takes the result.

const DIMENSION_LIST: u32 = 10;
const VARIABLE_LIST: u32 = 11;
/// A list that is absent has this tag and no entries.
const NO_LIST: u32 = 0;
const INT: u32 = 4;
const DOUBLE: u32 = 6;

struct Variable<'a> {
    name: &'a str,
    dimensions: &'a [u32],
    kind: u32,
    bytes: usize,
}

/// Each parameter has a name and its draws, chain after chain. No parameter may be called `chain` or `draw`, or
/// take more than 4 GiB.
pub fn posterior(parameters: &[(&str, &[f64])], chains: usize, draws: usize) -> Vec<u8> {
    let mut variables = vec![
        Variable { name: "chain", dimensions: &[0], kind: INT, bytes: 4 * chains },
        Variable { name: "draw", dimensions: &[1], kind: INT, bytes: 4 * draws },
    ];
    let of_parameter = |name| Variable { name, dimensions: &[0, 1], kind: DOUBLE, bytes: 8 * chains * draws };
    variables.extend(parameters.iter().map(|parameter| of_parameter(parameter.0)));
    let header = |mut offset: usize| {
        let mut out = b"CDF\x02".to_vec();
        push_words(&mut out, &[0, DIMENSION_LIST, 2]);
        for (name, length) in [("chain", chains), ("draw", draws)] {
            push_name(&mut out, name);
            push_words(&mut out, &[length as u32]);
        }
        push_words(&mut out, &[NO_LIST, 0, VARIABLE_LIST, variables.len() as u32]);
        for Variable { name, dimensions, kind, bytes } in &variables {
            push_name(&mut out, name);
            push_words(
                &mut out,
                &[&[dimensions.len() as u32], *dimensions, &[NO_LIST, 0, *kind, *bytes as u32]].concat(),
            );
            out.extend((offset as u64).to_be_bytes());
            offset += bytes;
        }
        out
    };
    let mut file = header(header(0).len());
    push_words(&mut file, &Vec::from_iter((0..chains as u32).chain(0..draws as u32)));
    parameters.iter().flat_map(|parameter| parameter.1).for_each(|draw| file.extend(draw.to_be_bytes()));
    file
}

fn push_words(out: &mut Vec<u8>, words: &[u32]) {
    words.iter().for_each(|word| out.extend(word.to_be_bytes()));
}

fn push_name(out: &mut Vec<u8>, name: &str) {
    push_words(out, &[name.len() as u32]);
    out.extend(name.as_bytes());
    out.resize(out.len().next_multiple_of(4), 0);
}
