//! Simulations that do little work, whose programs are not worth optimising.

use std::process::Command;

use crate::support::{HAS_GPU, Model, Output, Scratch, repository};

const COMPILER: &str = "tests/native/quick-c++";

impl Scratch {
    pub fn quick_command(&self, arguments: &str) -> Command {
        let mut command = self.command(arguments);
        command.env("CXX", repository().join(COMPILER));
        command
    }

    pub fn quick_shell(&self, line: &str) -> Command {
        let mut shell = self.shell(line);
        shell.env("CXX", repository().join(COMPILER));
        shell
    }

    pub fn quick(&self, arguments: &str) -> Output {
        Output::of(&mut self.quick_command(arguments))
    }

    pub fn quick_ssa(&self, options: &str) -> Output {
        self.quick_stochastic("ssa", options)
    }

    pub fn quick_stochastic(&self, method: &str, options: &str) -> Output {
        if *HAS_GPU {
            return self.stochastic(method, options);
        }
        let (method, layout) = self.method_and_layout(method, options);
        self.quick(&format!("run model.xml --method {method} --seed 1 {options} --layout {layout}"))
    }

    pub fn quick_ode(&self, options: &str) -> Output {
        if *HAS_GPU {
            return self.ode(options);
        }
        Output::of_ode(&mut self.quick_command(&format!("run model.xml --seed 1 {options}")))
    }
}

impl Model {
    pub fn quick_ssa(&self, options: &str) -> Output {
        Scratch::with(self.xml()).quick_ssa(options)
    }

    pub fn quick_ode(&self, options: &str) -> Output {
        Scratch::with(self.xml()).quick_ode(options)
    }
}
