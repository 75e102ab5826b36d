//! The outline of a model's function files, and what its agent functions can reach in them.

use std::collections::HashSet;

use super::outline::Declaration;
use super::{Kind, Outline, Token, tokens};
use crate::diagnostic::{Source, Span};
use crate::model::agents::{AgentModel, Function, Piece};

/// The calls of CUDA's runtime that `flame/cuda_runtime.cuh` gives to host functions.
pub const RUNTIME_CALLS: [&str; 7] = [
    "cudaMemcpy",
    "cudaMallocHost",
    "cudaFreeHost",
    "cudaThreadSynchronize",
    "cudaGetLastError",
    "cudaPeekAtLastError",
    "cudaGetErrorString",
];

pub struct Code<'a> {
    /// The function files and their headers, except those of the GLM library.
    pub files: Vec<&'a Source>,
    pub outline: Outline<'a>,
}

impl<'a> Code<'a> {
    pub fn of(source: &'a Source) -> Self {
        Self::of_files(source.files().skip(1))
    }

    pub fn of_files(files: impl Iterator<Item = &'a Source>) -> Self {
        let files: Vec<_> =
            files.filter(|file| !file.path.split('/').any(|folder| folder == "glm")).collect();
        Self { outline: Outline::of(files.clone().into_iter().map(|file| &file.text[..])), files }
    }

    /// Where a token of one of the files lies in the model.
    pub fn span_of(&self, file: usize, token: &Token) -> Span {
        let start = self.files[file].start() + token.start;
        (start..start + token.text.len()).into()
    }

    /// The identifiers in the model's conditions, which may name macros and constants of the function files.
    pub fn condition_words(model: &AgentModel) -> Vec<&str> {
        let pieces =
            model.functions.iter().flat_map(|function| &function.condition).flat_map(|one| &one.pieces);
        let code = pieces.filter_map(|piece| if let Piece::Code(code) = piece { Some(code) } else { None });
        code.flat_map(|code| tokens(code)).filter(Token::is_word).map(|token| token.text).collect()
    }

    /// For each declaration, whether the kernels are built with it.
    pub fn on_device(&self, model: &AgentModel, condition_words: &[&'a str]) -> Vec<bool> {
        let names: Vec<_> = model.functions.iter().map(|function| &function.name[..]).collect();
        self.outline.on_device(&names, condition_words)
    }

    /// Every word that an agent function's code may reach.
    pub fn reachable_words(&self, function: &'a Function, on_device: &[bool]) -> HashSet<&'a str> {
        self.outline.reach(vec![&function.name], |number| on_device[number])
    }
}

impl Declaration<'_> {
    /// Whether it only declares constants of the model file again, as `__constant__ float RATE;` does.
    pub fn repeats_constants(&self, model: &AgentModel) -> bool {
        let has = |text| self.tokens.iter().any(|token| token.text == text);
        let is_constant = |name: &&str| model.constants.iter().any(|constant| constant.name == *name);
        self.kind == Kind::Variable
            && !self.is_conditional
            && has("__constant__")
            && !has("=")
            && !has("{")
            && !self.names.is_empty()
            && self.names.iter().all(is_constant)
    }
}
