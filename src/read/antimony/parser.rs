//! Parses a file into its functions, its modules and their statements.

use std::collections::HashMap;

use super::syntax::{
    Body, Constancy, Declaration, File, Formula, Function, Kind, Module, Name, Setting, Statement, Term,
};
use super::tokens::{Class, Cursor};
use super::{annotations, formula};
use crate::diagnostic::{Diagnostic, Findings, Source, Span};

pub(super) type Parsed<T = ()> = Result<T, Diagnostic>;

/// The words that start a declaration.
pub const DECLARING: [&str; 8] =
    ["species", "compartment", "const", "var", "formula", "substanceOnly", "ext", "reaction"];

pub(super) struct Parser<'a, 'f> {
    pub cursor: Cursor<'a>,
    pub findings: &'f mut Findings,
    pub file: File,
    /// The index of each module that has ended.
    pub modules: HashMap<String, usize>,
    /// The index of the module being read.
    pub current: usize,
}

/// After a fault, reading goes on in the next line.
pub fn parse(source: &Source, findings: &mut Findings) -> File {
    let file = File { modules: vec![Module::default()], ..File::default() };
    let mut parser =
        Parser { cursor: Cursor::new(source), findings, file, modules: HashMap::new(), current: 0 };
    while parser.cursor.peek().class != Class::End {
        let start = parser.cursor.position;
        if let Err(fault) = parser.statement() {
            parser.findings.push(fault);
            while !matches!(parser.cursor.take().text, "\n" | "") && parser.cursor.peek().text != "end" {}
        }
        parser.file.modules[parser.current].size += parser.cursor.position - start;
    }
    if let Some(name) = &parser.file.modules[parser.current].name {
        let error = Diagnostic::error(format!("model `{}` has no `end`", name.text)).at(name.span);
        parser
            .findings
            .push(error.help("write `end` in a line of its own, after the model's last statement"));
    }
    parser.file
}

pub(super) fn unsupported(what: &str, span: Span, help: &str) -> Diagnostic {
    Diagnostic::error(format!("{what} is not supported")).at(span).help(help)
}

pub(super) fn dna_strand(span: Span) -> Diagnostic {
    unsupported("a DNA strand", span, "write each gene as a reaction with its own rate")
}

impl Parser<'_, '_> {
    pub fn push(&mut self, statement: Statement) {
        self.file.modules[self.current].statements.push(statement);
    }

    pub fn formula(&mut self) -> Parsed<Formula> {
        formula::parse(&mut self.cursor, self.findings)
    }

    /// A formula, unless the statement ends here.
    pub fn any_formula(&mut self) -> Parsed<Option<Formula>> {
        (!self.cursor.peek().ends_statement()).then(|| self.formula()).transpose()
    }

    /// A name that the file may give a meaning to.
    pub fn own_name(&mut self, what: &str) -> Parsed<Name> {
        let name = self.cursor.name(what)?;
        if formula::constant(&name.text).is_some() {
            let error = Diagnostic::error(format!("`{}` has a fixed meaning in Antimony", name.text));
            return Err(error.at(name.span).help("choose another name"));
        }
        Ok(name)
    }

    fn plain_name(&mut self, what: &str) -> Parsed<Name> {
        let name = self.own_name(what)?;
        if name.text.contains('.') {
            Err(Diagnostic::error("this name cannot have a dot").at(name.span))
        } else {
            Ok(name)
        }
    }

    fn statement(&mut self) -> Parsed {
        let (first, second) = (self.cursor.peek(), self.cursor.ahead(1));
        let has_subject = second.class == Class::Name || matches!(second.text, "$" | "*");
        match first.text {
            "\n" | ";" => {
                self.cursor.take();
                return Ok(());
            }
            "end" => return self.end_module(),
            _ if annotations::is_next(&self.cursor) => annotations::skip(&mut self.cursor)?,
            "model" if second.text == "is" => {
                self.cursor.position += 2;
                let title = self.cursor.expect_class(Class::Quoted, "the model's title in quotes")?;
                let name = Name { text: "model".to_owned(), span: first.span };
                self.push(Statement::DisplayName(name, title.unquoted()));
            }
            "model" | "module" if second.text != "." => return self.start_module(),
            "function" if has_subject => return self.function(),
            "import" if has_subject || second.class == Class::Quoted => {
                return Err(unsupported(
                    "`import`",
                    first.span,
                    "copy the text of the other file's models into this file",
                ));
            }
            "geneProduct" if has_subject => annotations::skip(&mut self.cursor)?,
            "DNA" | "gene" | "operator" if has_subject && !matches!(second.text, "in" | "is" | "has") => {
                return Err(dna_strand(first.span));
            }
            "unit" if has_subject => self.unit()?,
            "delete" if has_subject => {
                while matches!(self.cursor.peek().text, "delete" | ",") {
                    self.cursor.take();
                    let name = self.cursor.name("what to delete")?;
                    self.push(Statement::Delete(name));
                }
            }
            word if DECLARING.contains(&word) && has_subject => self.declarations()?,
            _ => self.unmarked()?,
        }
        match self.cursor.peek() {
            next if next.ends_statement() => Ok(()),
            next if next.text == "," => {
                Err(next.expected("the end of the statement").help("separate statements with `;`"))
            }
            next if next.text == "in" => Err(next
                .expected("the end of the statement")
                .help("write the compartment first, as in `A in cell = 1`")),
            next if next.class == Class::Name || next.text == "(" => {
                Err(next.expected("an operator or the end of the statement").help("write a product with `*`"))
            }
            next => Err(next.expected("an operator or the end of the statement")),
        }
    }

    fn start_module(&mut self) -> Parsed {
        let keyword = self.cursor.take();
        let is_marked = self.cursor.eat("*");
        let outer = self.file.modules[self.current].name.clone();
        let name = self.plain_name("the model's name");
        // Even a faulty heading opens a module, so that its `end` is no further fault.
        self.current = self.file.modules.len();
        let stand_in = Name { text: String::new(), span: keyword.span };
        self.file.modules.push(Module { name: Some(name.clone().unwrap_or(stand_in)), ..Module::default() });
        let name = name?;
        if let Some(outer) = outer {
            let error =
                Diagnostic::error(format!("model `{}` starts inside model `{}`", name.text, outer.text));
            return Err(error.at(name.span).label(outer.span, "this model has no `end` yet"));
        } else if let Some(first) =
            self.modules.get(&name.text).and_then(|&first| self.file.modules[first].name.as_ref())
        {
            return Err(defined_twice("model", &name, first.span));
        } else if is_marked && self.file.marked.replace(self.current).is_some() {
            return Err(Diagnostic::error("a second model is marked with `*` as the main one").at(name.span));
        }
        self.file.modules[self.current].interface = self.names_in_brackets()?;
        Ok(())
    }

    fn end_module(&mut self) -> Parsed {
        let (keyword, ended) = (self.cursor.take(), std::mem::take(&mut self.current));
        let Some(name) = &self.file.modules[ended].name else {
            return Err(Diagnostic::error("this `end` closes no `model` or `function`").at(keyword.span));
        };
        self.modules.insert(name.text.clone(), ended);
        Ok(())
    }

    fn names_in_brackets(&mut self) -> Parsed<Vec<Name>> {
        let mut names = Vec::new();
        if self.cursor.eat("(") {
            while self.cursor.peek().text != ")" && (names.is_empty() || self.cursor.eat(",")) {
                self.cursor.eat("$");
                names.push(self.own_name("a name")?);
            }
            self.cursor.expect(")", "`,` or `)`")?;
        }
        Ok(names)
    }

    fn function(&mut self) -> Parsed {
        self.cursor.take();
        let function = self.function_up_to_end().inspect_err(|_| {
            while !matches!(self.cursor.peek().text, "end" | "function" | "model" | "") {
                self.cursor.take();
            }
            self.cursor.eat("end");
        })?;
        self.file.functions.push(function);
        Ok(())
    }

    fn function_up_to_end(&mut self) -> Parsed<Function> {
        let name = self.plain_name("the function's name")?;
        if formula::built_in(&name.text).is_some() {
            let error = Diagnostic::error(format!("`{}` is a built-in function", name.text));
            return Err(error.at(name.span).help("choose another name"));
        }
        let arguments = self.names_in_brackets()?;
        if let Some(dotted) = arguments.iter().find(|argument| argument.text.contains('.')) {
            return Err(Diagnostic::error("this name cannot have a dot").at(dotted.span));
        }
        while self.cursor.eat("\n") || self.cursor.eat(";") {}
        let body = self.formula()?;
        while self.cursor.eat("\n") || self.cursor.eat(";") {}
        self.cursor.expect("end", "`end`").map_err(|fault| fault.help("a function holds one formula"))?;
        Ok(Function { name, arguments, body })
    }

    fn unit(&mut self) -> Parsed {
        let keyword = self.cursor.take();
        if self.cursor.peek().text == "time" {
            let error =
                Diagnostic::error("a unit cannot be called `time`").at(self.cursor.since(keyword.span));
            return Err(error.help("the unit of the model's time is called `time_unit`"));
        }
        let name = self.cursor.name("the unit's name")?;
        let definition = self.cursor.eat("=").then(|| self.formula()).transpose()?;
        self.push(Statement::DefineUnit(name, definition));
        Ok(())
    }

    /// A statement such as `const species A in cell = 1, $B`.
    fn declarations(&mut self) -> Parsed {
        let (mut kind, mut constancy, mut only_substance) = (None, None, false);
        while DECLARING.contains(&self.cursor.peek().text) {
            let word = self.cursor.take();
            let is_repeated = match word.text {
                "const" => constancy.replace(Constancy::Constant).is_some(),
                "var" => constancy.replace(Constancy::Variable).is_some(),
                "ext" => constancy.replace(Constancy::Boundary).is_some(),
                "substanceOnly" => std::mem::replace(&mut only_substance, true),
                "species" => kind.replace(Kind::Species).is_some(),
                "compartment" => kind.replace(Kind::Compartment).is_some(),
                "reaction" => kind.replace(Kind::Reaction).is_some(),
                _ => kind.replace(Kind::Parameter).is_some(),
            };
            if is_repeated {
                return Err(word
                    .expected("a name")
                    .help(format!("`{}` is a keyword of Antimony", word.text)));
            }
        }
        let kind = kind.or(only_substance.then_some(Kind::Species));
        loop {
            let constancy = if self.cursor.eat("$") { Some(Constancy::Boundary) } else { constancy };
            let name = self.own_name("a name")?;
            self.about(Declaration { name, kind, constancy, only_substance, compartment: None })?;
            if !self.cursor.eat(",") {
                return Ok(());
            }
            self.cursor.skip_line_breaks();
        }
    }

    /// Reads what follows a name: its compartment, its unit and its formula. Returns whether anything followed.
    fn about(&mut self, mut declaration: Declaration) -> Parsed<bool> {
        let (name, start) = (declaration.name.clone(), self.cursor.position);
        declaration.compartment = self.compartment()?;
        let Declaration { kind, constancy, compartment, .. } = &declaration;
        if kind.is_some() || constancy.is_some() || compartment.is_some() {
            self.push(Statement::Declare(declaration));
        }
        self.unit_of(&name)?;
        let setting = match self.cursor.peek().text {
            "=" => Setting::Initial,
            ":=" => Setting::Rule,
            "'" => Setting::Rate,
            _ => return Ok(self.cursor.position > start),
        };
        self.cursor.take();
        if setting == Setting::Rate {
            self.cursor.expect("=", "`=` and the rate of change")?;
        }
        let formula = self.any_formula()?;
        self.push(Statement::Set(name.clone(), setting, formula));
        self.unit_of(&name).map(|()| true)
    }

    fn unit_of(&mut self, name: &Name) -> Parsed {
        if self.cursor.eat("has") {
            let unit = self.formula()?;
            self.push(Statement::HasUnit(name.clone(), unit));
        }
        Ok(())
    }

    pub fn compartment(&mut self) -> Parsed<Option<Name>> {
        self.cursor.eat("in").then(|| self.own_name("the compartment's name")).transpose()
    }

    /// A statement that starts with no keyword.
    fn unmarked(&mut self) -> Parsed {
        let (first, start) = (self.cursor.peek(), self.cursor.position);
        if first.class == Class::Name && self.cursor.ahead(1).text == "." && self.property()? {
            return Ok(());
        }
        let is_constraint =
            first.text == "constraint" && self.cursor.ahead(1).text != "=" && self.cursor.eat("constraint");
        let (label, mut compartment) = self.label()?;
        let mut body = self.body()?;
        if body.is_none() && (is_constraint || label.is_some() || self.is_comparison()) {
            let expected = self.cursor.peek().expected("a reaction, an event or a submodel");
            let formula = self.formula().ok().filter(|_| self.cursor.peek().ends_statement());
            let is_logical = |formula: &Formula| {
                matches!(
                    formula.term,
                    Term::Operator("lt" | "leq" | "gt" | "geq" | "eq" | "neq" | "and" | "or", _)
                )
            };
            body =
                Some(Body::Constraint(formula.filter(|f| is_constraint || is_logical(f)).ok_or(expected)?));
        }
        match body {
            Some(body) => {
                compartment = self.compartment()?.or(compartment);
                if let (Body::Submodel(module, _), Some(label)) = (&body, &label) {
                    self.file.modules[self.current].submodels.insert(label.text.clone(), *module);
                }
                let (span, body) = (self.cursor.since(first.span), Box::new(body));
                self.push(Statement::Labelled { label, compartment, span, body });
                Ok(())
            }
            None => {
                self.cursor.position = start;
                self.assignment()
            }
        }
    }

    fn is_comparison(&self) -> bool {
        let has = |signs: &[&str]| self.cursor.statement().iter().any(|token| signs.contains(&token.text));
        has(&["<", "<=", ">", ">="]) && !has(&["=", ":="])
    }

    /// `NAME:` or `NAME in COMPARTMENT:`, if the statement starts so.
    fn label(&mut self) -> Parsed<(Option<Name>, Option<Name>)> {
        let start = self.cursor.position;
        let has_label =
            self.cursor.name("").is_ok() && self.compartment().is_ok() && self.cursor.peek().text == ":";
        self.cursor.position = start;
        if !has_label {
            return Ok((None, None));
        }
        let (label, compartment) = (self.own_name("a name")?, self.compartment()?);
        self.cursor.take();
        self.cursor.skip_line_breaks();
        Ok((Some(label), compartment))
    }

    /// Reads a statement such as `S.sboTerm = 247`. Returns false, and takes nothing, for a name in a submodel.
    fn property(&mut self) -> Parsed<bool> {
        let start = self.cursor.position;
        let name = self.cursor.name("a name")?;
        let (mut module, mut rest) = (self.current, &name.text[..]);
        while let Some((inner, after)) = rest
            .split_once('.')
            .and_then(|(head, after)| Some((self.file.modules[module].submodels.get(head)?, after)))
        {
            (module, rest) = (*inner, after);
        }
        let properties = rest.split_once('.').map(|parts| parts.1);
        if properties == Some("conversionFactor") {
            self.cursor.expect("=", "`=`")?;
            let text = name.text.trim_end_matches(".conversionFactor").to_owned();
            let factor = self.own_name("the name of a parameter")?;
            self.push(Statement::ConversionFactor(
                (text != "model").then_some(Name { text, ..name }),
                factor,
            ));
            return Ok(true);
        }
        // The layout of a reaction's source or sink starts with `J0.--`.
        let is_passive = properties.is_some_and(|all| all.split('.').any(annotations::is_property));
        if is_passive || rest == "sboTerm" || self.cursor.peek().text == "." {
            return annotations::skip(&mut self.cursor).map(|()| true);
        }
        self.cursor.position = start;
        Ok(false)
    }

    fn assignment(&mut self) -> Parsed {
        let constancy = self.cursor.eat("$").then_some(Constancy::Boundary);
        let name = self.own_name("a reaction, a value such as `k = 1`, a rule or an event")?;
        let is_converted = self.cursor.statement().iter().any(|token| token.text == "is")
            && self.cursor.statement().iter().any(|token| matches!(token.text, "*" | "/"));
        if is_converted {
            return Err(unsupported(
                "a conversion factor in `is`",
                name.span,
                "give both models the same units",
            ));
        } else if self.cursor.eat("is") {
            let statement = match self.cursor.peek().class {
                Class::Quoted => Statement::DisplayName(name, self.cursor.take().unquoted()),
                _ => Statement::Same(name, self.own_name("a name, or a display name in double quotes")?),
            };
            self.push(statement);
            return Ok(());
        }
        let declaration = Declaration {
            name: name.clone(),
            kind: None,
            constancy,
            only_substance: false,
            compartment: None,
        };
        if self.about(declaration)? || constancy.is_some() {
            return Ok(());
        }
        let (next, keywords) =
            (self.cursor.peek(), DECLARING.iter().chain(&["model", "function", "unit", "at", "end"]));
        let error = next.expected(&format!("`=`, `:=`, `' =` or an arrow after `{}`", name.text));
        Err(match (&name.text[..], next.text) {
            (_, "/") if name.text.starts_with('d') => {
                error.help("write `x' = ...` for the rate of change of `x`")
            }
            ("parameter" | "param", _) => error.help("a parameter needs no keyword: write `k = 1`"),
            (word, _) if next.class == Class::Name || next.ends_statement() => error.suggest(word, keywords),
            _ => error,
        })
    }
}

pub(super) fn defined_twice(noun: &str, name: &Name, first: Span) -> Diagnostic {
    Diagnostic::error(format!("{noun} `{}` is defined twice", name.text))
        .at(name.span)
        .label(first, "first defined here")
}
