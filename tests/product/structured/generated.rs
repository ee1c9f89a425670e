//! Random structured programs print what a direct interpretation of their syntax trees gives.

use super::{MODELS, assert_output};

const NAMES: [&str; 3] = ["score", "total", "format"];

enum Node {
    /// Adds to a variable, modulo 7.
    Add(usize, i32),
    Print(usize),
    /// The conditions with their bodies, and the ELSE part.
    If(Vec<(Condition, Vec<Node>)>, Vec<Node>),
    /// Runs its body twice, in one of six notations.
    Loop {
        counter: usize,
        notation: u8,
        body: Vec<Node>,
    },
    ExitIf(Condition),
    Call(Vec<Node>),
}

#[derive(Clone, Copy)]
struct Condition {
    variable: usize,
    limit: i32,
}

struct Generator {
    rng: fastrand::Rng,
    name_count: usize,
}

impl Generator {
    fn create_condition(&mut self) -> Condition {
        Condition { variable: self.rng.usize(..NAMES.len()), limit: self.rng.i32(0..6) }
    }

    fn create_block(&mut self, depth: usize, is_in_do: bool) -> Vec<Node> {
        (0..self.rng.usize(1..4)).map(|_| self.create_node(depth, is_in_do)).collect()
    }

    fn create_node(&mut self, depth: usize, is_in_do: bool) -> Node {
        match self.rng.u8(..if depth == 0 { 5 } else { 10 }) {
            0 | 1 => Node::Add(self.rng.usize(..NAMES.len()), self.rng.i32(1..7)),
            4 if is_in_do => Node::ExitIf(self.create_condition()),
            2..=4 => Node::Print(self.rng.usize(..NAMES.len())),
            5 | 6 => {
                let parts = (0..self.rng.usize(1..3))
                    .map(|_| (self.create_condition(), self.create_block(depth - 1, is_in_do)))
                    .collect();
                Node::If(parts, if self.rng.bool() { self.create_block(depth - 1, is_in_do) } else { Vec::new() })
            }
            7 | 8 => {
                self.name_count += 1;
                let (counter, notation) = (self.name_count, self.rng.u8(..6));
                Node::Loop { counter, notation, body: self.create_block(depth - 1, is_in_do || notation < 4) }
            }
            _ => Node::Call(self.create_block(depth - 1, false)),
        }
    }
}

fn format_block(nodes: &[Node], subroutines: &mut Vec<String>) -> String {
    let format_condition = |Condition { variable, limit }: Condition| match limit {
        0 => NAMES[variable].to_owned(),
        _ => format!("{}>{limit}", NAMES[variable]),
    };
    let mut format_node = |node: &Node| match node {
        Node::Add(variable, amount) => format!("{0}={0}+{amount}: if {0}>6 then {0}={0}-7\n", NAMES[*variable]),
        Node::Print(variable) => format!("print {};\n", NAMES[*variable]),
        Node::ExitIf(condition) => format!("if {} then exit do\n", format_condition(*condition)),
        Node::If(parts, otherwise) => {
            let parts: Vec<String> = parts
                .iter()
                .map(|(condition, body)| {
                    format!("if {} then\n{}", format_condition(*condition), format_block(body, subroutines))
                })
                .collect();
            let otherwise = if otherwise.is_empty() {
                String::new()
            } else {
                format!("else\n{}", format_block(otherwise, subroutines))
            };
            format!("{}{otherwise}end if\n", parts.join("else"))
        }
        Node::Loop { counter, notation, body } => {
            let (name, body) = (format!("count{counter}"), format_block(body, subroutines));
            let (opener, closer) = match notation {
                0 => (format!("do while {name}<2"), "loop".to_owned()),
                1 => (format!("do until {name}=2"), "loop".to_owned()),
                2 => ("do".to_owned(), format!("loop while {name}<>2")),
                3 => ("do".to_owned(), format!("loop until {name}>=2")),
                4 => (format!("while {name}<2"), "wend".to_owned()),
                _ => return format!("for {name}=1 to 2\n{body}next {name}\n"),
            };
            format!("{name}=0\n{opener}\n{body}{name}={name}+1\n{closer}\n")
        }
        Node::Call(body) => {
            let body = format_block(body, subroutines);
            subroutines.push(format!("sub part{}\n{body}end sub\n", subroutines.len()));
            format!("call part{}\n", subroutines.len() - 1)
        }
    };
    nodes.iter().map(&mut format_node).collect()
}

/// Returns `None` if an EXIT DO leaves the block.
fn interpret(nodes: &[Node], values: &mut [i32; 3], output: &mut String) -> Option<()> {
    for node in nodes {
        let holds = |condition: &Condition| values[condition.variable] > condition.limit;
        match node {
            Node::Add(variable, amount) => values[*variable] = (values[*variable] + amount) % 7,
            Node::Print(variable) => *output += &values[*variable].to_string(),
            Node::ExitIf(condition) if holds(condition) => return None,
            Node::ExitIf(_) => {}
            Node::If(parts, otherwise) => {
                let body = parts.iter().find(|(condition, _)| holds(condition)).map_or(otherwise, |(_, body)| body);
                interpret(body, values, output)?
            }
            Node::Loop { notation, body, .. } => {
                let result = (0..2).try_for_each(|_| interpret(body, values, output));
                result.or((*notation < 4).then_some(()))?
            }
            Node::Call(body) => interpret(body, values, output)?,
        }
    }
    Some(())
}

#[test]
fn generated_programs_print_what_their_trees_mean() {
    for seed in 0..40 {
        let mut generator = Generator { rng: fastrand::Rng::with_seed(seed), name_count: 0 };
        let nodes: Vec<Node> = (0..3).map(|_| generator.create_node(3, false)).collect();
        let (mut subroutines, mut expected) = (Vec::new(), String::new());
        let main = format_block(&nodes, &mut subroutines);
        interpret(&nodes, &mut [1, 4, 0], &mut expected);
        // PEEK hides the initial values from the optimiser.
        let rows = format!(
            "poke 40000,1: score=peek(40000): total=score*4: format=0\n{main}print \">\"\n{}",
            subroutines.concat()
        );
        assert_output(&rows, &MODELS, &expected);
    }
}
