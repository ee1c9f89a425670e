//! The syntax tree of a program. Imported sources are spliced into it.

use std::ops::Index;
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::sources::GlobalSpan;
use crate::cpu::mos6510::opcodes::{self, AddressingMode, Mnemonic, OPCODES};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct NameId(u32);

#[derive(Default)]
pub struct NameInterner {
    strings: Vec<Rc<str>>,
    ids: FxHashMap<Rc<str>, NameId>,
}

impl NameInterner {
    pub fn intern(&mut self, string: &str) -> NameId {
        self.find(string).unwrap_or_else(|| {
            let name = NameId(self.strings.len() as u32);
            let string = Rc::<str>::from(string);
            self.strings.push(string.clone());
            self.ids.insert(string, name);
            name
        })
    }

    pub fn find(&self, string: &str) -> Option<NameId> {
        self.ids.get(string).copied()
    }
}

impl Index<NameId> for NameInterner {
    type Output = str;

    fn index(&self, name: NameId) -> &str {
        &self.strings[name.0 as usize]
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ExprId(pub u32);

/// A range of `SyntaxTree::lists`.
#[derive(Clone, Copy, Debug)]
pub struct ExprList {
    pub first: u32,
    pub count: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnaryOperator {
    Negate,
    Not,
    Complement,
    LowByte,
    HighByte,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BinaryOperator {
    Add,
    Subtract,
    Multiply,
    Divide,
    ShiftLeft,
    ShiftRight,
    BitAnd,
    BitOr,
    BitXor,
    Equal,
    NotEqual,
    Less,
    Greater,
    LessOrEqual,
    GreaterOrEqual,
    And,
    Or,
}

impl BinaryOperator {
    /// Returns `None` for a division by zero. True is -1, so that it can be used as a mask.
    pub fn apply_to_integers(self, a: i64, b: i64) -> Option<i64> {
        let to_mask = |condition: bool| -i64::from(condition);
        Some(match self {
            BinaryOperator::Add => a.wrapping_add(b),
            BinaryOperator::Subtract => a.wrapping_sub(b),
            BinaryOperator::Multiply => a.wrapping_mul(b),
            BinaryOperator::Divide => a.checked_div(b)?,
            BinaryOperator::ShiftLeft => a.wrapping_shl(b as u32),
            BinaryOperator::ShiftRight => a.wrapping_shr(b as u32),
            BinaryOperator::BitAnd => a & b,
            BinaryOperator::BitOr => a | b,
            BinaryOperator::BitXor => a ^ b,
            BinaryOperator::Equal => to_mask(a == b),
            BinaryOperator::NotEqual => to_mask(a != b),
            BinaryOperator::Less => to_mask(a < b),
            BinaryOperator::Greater => to_mask(a > b),
            BinaryOperator::LessOrEqual => to_mask(a <= b),
            BinaryOperator::GreaterOrEqual => to_mask(a >= b),
            BinaryOperator::And => to_mask(a != 0 && b != 0),
            BinaryOperator::Or => to_mask(a != 0 || b != 0),
        })
    }
}

#[derive(Clone, Copy, Debug)]
pub enum ScriptExpr {
    Number(f64),
    Boolean(bool),
    Character(char),
    Text(NameId),
    Null,
    /// `*`
    ProgramCounter,
    Symbol(ScopedName),
    /// A multi-label and a signed distance: `!name++` has the distance 2.
    MultiLabel(NameId, i32),
    Unary(UnaryOperator, ExprId),
    Binary(BinaryOperator, ExprId, ExprId),
    Conditional(ExprId, ExprId, ExprId),
    Assign(ExprId, Option<BinaryOperator>, ExprId),
    /// `name++` or `name--`
    PostIncrement(ExprId, i8),
    /// `var name = value`
    Declare(NameId, Option<ExprId>),
    Call(ScopedName, ExprList),
    Member(ExprId, NameId),
    /// A method name and its arguments, of which the first is the receiver.
    Method(NameId, ExprList),
    Index(ExprId, ExprId),
}

#[derive(Clone, Copy, Debug)]
pub struct ScopedName {
    pub name: NameId,
    /// Whether the name is written `@name`, which refers to the root scope.
    pub is_root: bool,
}

/// The syntax of an operand. Its value later selects zero-page or absolute addressing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OperandSyntax {
    None,
    Immediate,
    Direct,
    DirectX,
    DirectY,
    Indirect,
    IndirectX,
    IndirectY,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AddressWidth {
    Automatic,
    ZeroPage,
    Absolute,
}

#[derive(Clone, Copy, Debug)]
pub struct ParsedMnemonic {
    pub mnemonic: Mnemonic,
    pub width: AddressWidth,
    /// True for `anc2` and `sbc2`, which select the higher of two equivalent opcodes.
    pub uses_alternate_opcode: bool,
}

impl ParsedMnemonic {
    /// Returns the opcode for `mode`, or `None` if the mnemonic does not have that mode.
    #[inline]
    pub fn encode(self, mode: AddressingMode) -> Option<u8> {
        let opcode = opcodes::encode(self.mnemonic, mode)?;
        if !self.uses_alternate_opcode {
            return Some(opcode);
        }
        OPCODES.iter().rposition(|other| *other == OPCODES[usize::from(opcode)]).map(|last| last as u8)
    }
}

pub type ParsedOperand = Option<(OperandSyntax, ExprId)>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BindingKind {
    Variable,
    Constant,
    Label,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum RoutineKind {
    Macro,
    Function,
    Pseudocommand,
    Struct,
}

pub struct Routine {
    pub kind: RoutineKind,
    pub target: ScopedName,
    pub span: GlobalSpan,
    pub parameters: Vec<(NameId, GlobalSpan)>,
    pub body: StatementBlock,
}

#[derive(Default)]
pub struct StatementBlock {
    /// Unique among the blocks of the tree.
    pub id: u32,
    pub statements: Vec<AsmStatement>,
    /// Whether the block may define a name.
    pub needs_scope: bool,
    /// Whether the block may define labels, so that its scope must persist between passes.
    pub is_persistent: bool,
}

pub struct AsmStatement {
    pub span: GlobalSpan,
    pub kind: AsmStatementKind,
}

impl AsmStatement {
    /// Returns the label that names the next statement's scope, as in `name: { }` and `.label name = 1 { }`.
    #[inline]
    pub fn declared_scope_name(&self) -> Option<ScopedName> {
        match &self.kind {
            AsmStatementKind::Label(target, 0) => Some(*target),
            AsmStatementKind::Directive(directive) => match **directive {
                Directive::Bind { target, opens_scope: true, .. } => Some(target),
                _ => None,
            },
            _ => None,
        }
    }
}

/// Directives are boxed to keep the frequent variants small.
pub enum AsmStatementKind {
    Instruction(ParsedMnemonic, ParsedOperand),
    /// A name and its offset from the current address, which is 1 for a label on an operand.
    Label(ScopedName, u8),
    MultiLabel(NameId, u8),
    /// The size of each value in bytes, and the values.
    Data(u8, ExprList),
    Directive(Box<Directive>),
}

/// `[name=value, flag]`
pub type ParameterList = Vec<(NameId, GlobalSpan, Option<ExprId>)>;

pub enum Directive {
    Bind {
        binding: BindingKind,
        target: ScopedName,
        span: GlobalSpan,
        value: Option<ExprId>,
        /// True for a `.label` that is followed by braces.
        opens_scope: bool,
    },
    Enum(Vec<(NameId, GlobalSpan, Option<ExprId>)>),
    Eval(ExprList),
    Text(ExprList),
    Fill {
        width: u8,
        count: ExprId,
        pattern: ExprList,
    },
    LoHiFill {
        count: ExprId,
        value: ExprId,
    },
    Import {
        kind: ImportKind,
        arguments: ExprList,
    },
    Encoding(ExprId),
    Align(ExprId),
    Origin {
        address: Option<ExprId>,
        name: Option<ExprId>,
        is_virtual: bool,
    },
    PseudoPc(ExprId, StatementBlock),
    ZeroPage(StatementBlock),
    Scope(StatementBlock),
    Namespace {
        name: NameId,
        span: GlobalSpan,
        is_file_namespace: bool,
        body: StatementBlock,
    },
    If {
        arms: Vec<(ExprId, StatementBlock)>,
        otherwise: Option<StatementBlock>,
    },
    Loop {
        start: ExprList,
        condition: Option<ExprId>,
        step: ExprList,
        body: StatementBlock,
    },
    Define(Vec<(NameId, GlobalSpan)>, StatementBlock),
    Routine(Routine),
    Return(Option<ExprId>),
    /// The expression is an `ScriptExpr::Call`.
    MacroCall(ExprId),
    PseudocommandCall(ExprId, Vec<ParsedOperand>),
    Segment {
        name: NameId,
        span: GlobalSpan,
        parameters: Option<ParameterList>,
        enter: bool,
        block_name: Option<ExprId>,
    },
    SegmentOut(ParameterList),
    File(ParameterList),
    Print(ExprId),
    Error {
        condition: Option<ExprId>,
        message: ExprId,
    },
    Assert {
        title: ExprId,
        actual: ExprId,
        expected: ExprId,
    },
    Break,
    /// Follows the statements of an imported source. The span covers that source and its own imports.
    ImportEnd(GlobalSpan),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ImportKind {
    Binary,
    /// A binary file whose first two bytes, the load address, are skipped.
    C64,
    Text,
}

#[derive(Default)]
pub struct SyntaxTree {
    pub root: StatementBlock,
    pub names: NameInterner,
    pub exprs: Vec<(ScriptExpr, GlobalSpan)>,
    pub lists: Vec<ExprId>,
    /// The statements that are the whole body of an `.if` or a loop without braces.
    pub unbraced_bodies: FxHashSet<GlobalSpan>,
}

impl SyntaxTree {
    pub fn expr(&self, id: ExprId) -> ScriptExpr {
        self.exprs[id.0 as usize].0
    }

    pub fn span_of(&self, id: ExprId) -> GlobalSpan {
        self.exprs[id.0 as usize].1
    }

    pub fn list(&self, exprs: ExprList) -> &[ExprId] {
        &self.lists[exprs.first as usize..][..exprs.count as usize]
    }
}
