//! The syntax tree of all dialects. Keywords are identified by the names that LIST prints.

use std::borrow::Cow;

use super::ByteRange;
use crate::basic::Dialect;

#[derive(Clone, Debug, PartialEq)]
pub struct Identifier {
    pub range: ByteRange,
    /// In lower case, including the `$` or `%`. `Dialect::variable_key` converts it to a key.
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operator {
    Or,
    And,
    Not,
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    Add,
    Subtract,
    Multiply,
    Divide,
    Negate,
    Power,
    /// A plus sign before an operand, which both interpreters skip.
    Plus,
}

impl Operator {
    /// Operators of equal precedence are left-associative.
    pub fn precedence(self) -> u8 {
        match self {
            Operator::Or => 2,
            Operator::And => 3,
            Operator::Not => 4,
            Operator::Equal
            | Operator::NotEqual
            | Operator::Less
            | Operator::LessOrEqual
            | Operator::Greater
            | Operator::GreaterOrEqual => 5,
            Operator::Add | Operator::Subtract => 6,
            Operator::Multiply | Operator::Divide => 8,
            Operator::Negate => 9,
            Operator::Power => 10,
            Operator::Plus => 16,
        }
    }

    pub fn is_comparison(self) -> bool {
        self.precedence() == Operator::Equal.precedence()
    }

    pub fn symbol(self) -> &'static str {
        match self {
            Operator::Or => "OR",
            Operator::And => "AND",
            Operator::Not => "NOT",
            Operator::Equal => "=",
            Operator::NotEqual => "<>",
            Operator::Less => "<",
            Operator::LessOrEqual => "<=",
            Operator::Greater => ">",
            Operator::GreaterOrEqual => ">=",
            Operator::Add | Operator::Plus => "+",
            Operator::Subtract | Operator::Negate => "-",
            Operator::Multiply => "*",
            Operator::Divide => "/",
            Operator::Power => "^",
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Expr {
    pub range: ByteRange,
    pub kind: ExprKind,
}

#[derive(Clone, Debug, PartialEq)]
pub enum ExprKind {
    Number(f64),
    /// The string's value: without its quotes, and with a doubled quote as one.
    String(Vec<u8>),
    Variable(Identifier),
    /// An array's element or, on the Spectrum, part of a string variable, whose last subscript may be a `Range`.
    Element(Identifier, Vec<Expr>),
    /// Part of any other string: `"abc"(2 TO )`.
    Slice(Box<Expr>, Box<Expr>),
    Range(Option<Box<Expr>>, Option<Box<Expr>>),
    /// A built-in function. π is `PI` on both machines.
    Call(&'static str, Vec<Expr>),
    /// `FN name(arguments)`.
    UserCall(Identifier, Vec<Expr>),
    Unary(Operator, Box<Expr>),
    Binary(Operator, Box<Expr>, Box<Expr>),
    /// An expression in parentheses.
    Group(Box<Expr>),
    /// A placeholder for an expression that failed to parse.
    Missing,
}

impl Expr {
    pub fn is_string(&self) -> bool {
        match &self.kind {
            ExprKind::String(_) | ExprKind::Slice(..) => true,
            ExprKind::Variable(name) | ExprKind::Element(name, _) | ExprKind::UserCall(name, _) => {
                name.text.ends_with('$')
            }
            ExprKind::Call(name, _) => name.ends_with('$'),
            ExprKind::Group(inner) | ExprKind::Unary(Operator::Plus, inner) => inner.is_string(),
            ExprKind::Binary(Operator::Add, _, typed) | ExprKind::Binary(Operator::And, typed, _) => typed.is_string(),
            _ => false,
        }
    }

    /// The name of the variable or array, if this is a variable or an element.
    pub fn variable_name(&self) -> Option<&Identifier> {
        match &self.kind {
            ExprKind::Variable(name) | ExprKind::Element(name, _) => Some(name),
            _ => None,
        }
    }

    /// The owned form of [`Expr::variable_key`].
    pub fn to_variable_key(&self, dialect: &dyn Dialect) -> Option<String> {
        self.variable_key(dialect).map(Cow::into_owned)
    }

    /// The key by which the interpreter identifies the variable or array.
    pub fn variable_key(&self, dialect: &dyn Dialect) -> Option<Cow<'_, str>> {
        Some(dialect.variable_key(&self.variable_name()?.text, matches!(self.kind, ExprKind::Element(..))))
    }

    pub fn children(&self) -> impl Iterator<Item = &Expr> {
        let (first, second, rest): (Option<&Expr>, Option<&Expr>, &[Expr]) = match &self.kind {
            ExprKind::Element(_, list) | ExprKind::Call(_, list) | ExprKind::UserCall(_, list) => (None, None, list),
            ExprKind::Slice(left, right) | ExprKind::Binary(_, left, right) => (Some(left), Some(right), &[]),
            ExprKind::Range(from, to) => (from.as_deref(), to.as_deref(), &[]),
            ExprKind::Unary(_, inner) | ExprKind::Group(inner) => (Some(inner), None, &[]),
            _ => (None, None, &[]),
        };
        first.into_iter().chain(second).chain(rest)
    }

    /// Visits this expression and its subexpressions in pre-order.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Expr)) {
        visit(self);
        for child in self.children() {
            child.walk(visit);
        }
    }

    pub fn any(&self, predicate: &impl Fn(&Expr) -> bool) -> bool {
        predicate(self) || self.children().any(|child| child.any(predicate))
    }

    pub fn strip_parentheses(&self) -> &Expr {
        if let ExprKind::Group(inner) = &self.kind { inner.strip_parentheses() } else { self }
    }
}

/// An item of PRINT or INPUT.
#[derive(Clone, Debug, PartialEq)]
pub enum IoItem {
    Value(Expr),
    /// A variable that INPUT or GET sets.
    Target(Expr),
    /// AT, TAB, a colour, `TAB(`, `SPC(`, or `#` for a stream.
    Control(&'static str, Vec<Expr>),
    /// `;`, `,` or `'`.
    Separator(u8),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Statement {
    /// From its first token to its last; an IF includes its THEN.
    pub range: ByteRange,
    /// Empty if the statement has no keyword, as in `a=1` and the `10` of `THEN 10`.
    pub keyword: &'static str,
    pub kind: StatementKind,
    /// Whether the ROM accepts the statement. If not, `kind` holds the result of error recovery.
    pub is_valid: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum StatementKind {
    Empty,
    Rem,
    Let {
        target: Expr,
        value: Expr,
    },
    /// The condition guards the rest of the line.
    If(Expr),
    For {
        variable: Expr,
        from: Expr,
        to: Expr,
        step: Option<Expr>,
    },
    Next(Vec<Expr>),
    Goto(Expr),
    Gosub(Expr),
    On {
        selector: Expr,
        is_gosub: bool,
        targets: Vec<Expr>,
    },
    Return,
    Dim(Vec<Expr>),
    Read(Vec<Expr>),
    Data(Vec<Expr>),
    DefFn {
        name: Identifier,
        parameters: Vec<Identifier>,
        body: Expr,
    },
    /// PRINT, LPRINT, PRINT# and CMD.
    Print(Vec<IoItem>),
    /// INPUT, INPUT# and GET.
    Input(Vec<IoItem>),
    /// Any other command, with its arguments. Clauses such as `INK 2;` in PLOT or `LINE 1` in SAVE are `Call`s.
    Command(Vec<Expr>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum VariableAccess {
    Read,
    Write,
}

impl Statement {
    /// Visits the top-level expressions from left to right, each with the kind of access.
    pub fn visit_operands<'a>(&'a self, mut visit: impl FnMut(&'a Expr, VariableAccess)) {
        use std::slice::from_ref;

        use VariableAccess::{Read, Write};
        let mut visit_all = |list: &'a [Expr], access: VariableAccess| {
            for expr in list {
                visit(expr, access);
            }
        };
        match &self.kind {
            StatementKind::Empty | StatementKind::Rem | StatementKind::Return => {}
            StatementKind::Let { target, value } => {
                visit_all(from_ref(target), Write);
                visit_all(from_ref(value), Read);
            }
            StatementKind::If(expr)
            | StatementKind::Goto(expr)
            | StatementKind::Gosub(expr)
            | StatementKind::DefFn { body: expr, .. } => visit_all(from_ref(expr), Read),
            StatementKind::For { variable, from, to, step } => {
                visit_all(from_ref(variable), Write);
                for list in [from_ref(from), from_ref(to), step.as_slice()] {
                    visit_all(list, Read);
                }
            }
            StatementKind::On { selector, targets, .. } => {
                visit_all(from_ref(selector), Read);
                visit_all(targets, Read);
            }
            StatementKind::Next(list) | StatementKind::Dim(list) | StatementKind::Read(list) => visit_all(list, Write),
            StatementKind::Data(list) | StatementKind::Command(list) => visit_all(list, Read),
            StatementKind::Print(items) | StatementKind::Input(items) => {
                for item in items {
                    match item {
                        IoItem::Value(expr) => visit_all(from_ref(expr), Read),
                        IoItem::Target(expr) => visit_all(from_ref(expr), Write),
                        IoItem::Control(_, list) => visit_all(list, Read),
                        IoItem::Separator(_) => {}
                    }
                }
            }
        }
    }

    /// Returns what [`Statement::visit_operands`] visits.
    pub fn list_operands(&self) -> Vec<(&Expr, VariableAccess)> {
        let mut operands = Vec::new();
        self.visit_operands(|expr, access| operands.push((expr, access)));
        operands
    }

    /// Visits all expressions in pre-order.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Expr)) {
        self.visit_operands(|expr, _| expr.walk(visit));
    }

    pub fn any(&self, predicate: &impl Fn(&Expr) -> bool) -> bool {
        let mut is_found = false;
        self.visit_operands(|expr, _| is_found = is_found || expr.any(predicate));
        is_found
    }

    /// Returns the arguments if this is a `Command` with `keyword`.
    pub fn match_command(&self, keyword: &str) -> Option<&[Expr]> {
        match &self.kind {
            StatementKind::Command(arguments) if self.keyword == keyword => Some(arguments),
            _ => None,
        }
    }
}
