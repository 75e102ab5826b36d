//! Whether a function file needs arithmetic on CUDA's vector types, such as `float3`.

use super::{Code, Kind, Token, includes, tokens};
use crate::model::agents::AgentModel;

const HEADERS: [&str; 3] = ["helper_math", "cutil_math", "vector_operators"];
/// The functions that only `helper_math.h` has.
const OWN_FUNCTIONS: [&str; 9] =
    ["clamp", "cross", "dot", "fracf", "length", "lerp", "normalize", "reflect", "smoothstep"];
/// The functions of other libraries to which it adds overloads, apart from `make_float3` and its like.
const OVERLOADED: [&str; 9] = ["operator", "min", "max", "fminf", "fmaxf", "fmodf", "floorf", "fabs", "abs"];

fn is_vector(word: &str) -> bool {
    let name = word.strip_prefix("make_").unwrap_or(word);
    matches!(name.strip_suffix(['2', '3', '4']), Some("float" | "int" | "uint"))
}

impl Code<'_> {
    /// If the code needs `helper_math.h`, the functions there that must yield their names to the model's own.
    ///
    /// Older versions of FLAME GPU included such a header for every model. So code gets it without asking if it uses
    /// those types, and does not define their arithmetic itself.
    pub fn helper_math(&self, model: &AgentModel) -> Option<Vec<&'static str>> {
        let mut included = self.files.iter().flat_map(|file| includes(&file.text));
        if included.any(|line| HEADERS.iter().any(|name| line.name.contains(name))) {
            return Some(Vec::new());
        }
        if !self.outline.words().into_iter().any(is_vector) || self.has_own_arithmetic() {
            return None;
        }
        let is_taken = |name: &&str| {
            self.outline.named(name).next().is_some() || model.constants.iter().any(|one| one.name == *name)
        };
        Some(OWN_FUNCTIONS.into_iter().filter(is_taken).collect())
    }

    fn has_own_arithmetic(&self) -> bool {
        let is_overload = |name: &&str| OVERLOADED.contains(name) || is_vector(name);
        let may_take_vectors = |token: &Token| is_vector(token.text) || token.text == "template";
        let mut functions = self.outline.declarations.iter().filter(|one| one.kind == Kind::Function);
        let mut macros =
            self.files.iter().flat_map(|file| tokens(&file.text)).filter_map(|line| line.directive());
        functions.any(|one| one.names.iter().any(is_overload) && one.tokens.iter().any(may_take_vectors))
            || macros.any(|line| line.iter().any(|token| token.text == "operator"))
    }
}
