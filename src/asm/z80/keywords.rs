//! The mnemonics and directives, with the help for each directive.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use super::cursor::{Cursor, pack_word};
use super::encoding_table;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum DataFormat {
    /// Values of this many bytes.
    Values(u8),
    ZeroTerminated,
    LastBitSet,
    LengthPrefixed,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum ConditionKind {
    Expression,
    Defined,
    Used,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Operation {
    /// The packed mnemonic.
    Instruction(u64),
    Data(DataFormat),
    OffsetData(DataFormat),
    Bitmap,
    HexData,
    Space,
    Align,
    Origin,
    Equate,
    Assign,
    Displace,
    EndDisplace,
    Include,
    IncludeBinary,
    /// The kind of test, and the result for which the block is assembled.
    If(ConditionKind, bool),
    ElseIf,
    Else,
    EndIf,
    Macro,
    Repeat,
    While,
    ForEach,
    EndBlock,
    ExitMacro,
    Shift,
    Procedure,
    EndProcedure,
    Local,
    Module,
    EndModule,
    Struct,
    EndStruct,
    Define,
    DefineArray,
    Undefine,
    Assert,
    Display,
    Error,
    Warning,
    End,
    Options,
    Breakpoint,
    Device,
    Slot,
    Page,
    MapPages,
    SaveBinary,
    /// As `SaveBinary`, with a second name before the address.
    SaveToDisk,
    SaveSnapshot,
    SaveTape,
    StartOutput,
    EndOutput,
    Ignored,
    Lua,
    /// What the keyword belongs to.
    Unsupported(&'static str),
}

/// Which assemblers have a keyword.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Availability {
    Both,
    Pasmo,
    /// sjasmplus and others, but not pasmo.
    Extended,
    Sjasmplus,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct AsmKeyword {
    pub operation: Operation,
    pub availability: Availability,
}

impl AsmKeyword {
    /// Whether pasmo refuses the word as a label.
    pub fn is_reserved(self) -> bool {
        matches!(self.availability, Availability::Both | Availability::Pasmo)
    }
}

/// The names, the operation, the availability and the help. A row without help has that of the previous row.
#[rustfmt::skip]
const DIRECTIVES: &[(&str, Operation, Availability, &str)] = {
    use Availability::*;
    use ConditionKind::*;
    use DataFormat::*;
    use Operation::*;
    &[
        ("db defb defm", Data(Values(1)), Both, "Bytes and strings."),
        ("byte dm", Data(Values(1)), Extended, ""),
        ("dw defw", Data(Values(2)), Both, "16-bit words, low byte first."),
        ("word", Data(Values(2)), Extended, ""),
        ("d24", Data(Values(3)), Extended, "24-bit values, low byte first."),
        ("dd defd dword", Data(Values(4)), Extended, "32-bit values, low byte first."),
        ("dz", Data(ZeroTerminated), Extended, "Bytes and strings, followed by a zero."),
        ("dc", Data(LastBitSet), Extended, "Strings, each with bit 7 set in its last character."),
        ("dp defp", Data(LengthPrefixed), Extended, "Bytes and strings, preceded by their length."),
        ("abyte", OffsetData(Values(1)), Sjasmplus, "An offset, then bytes to each of which it is added."),
        ("abytec", OffsetData(LastBitSet), Sjasmplus, ""),
        ("abytez", OffsetData(ZeroTerminated), Sjasmplus, ""),
        ("dg defg", Bitmap, Extended, "Bytes as pixels: `.`, `-` and `_` are 0, and any other character is 1."),
        ("dh defh hex", HexData, Extended, "Bytes as pairs of hexadecimal digits."),
        ("ds defs", Space, Both, "`ds count, value`: a run of bytes, zero by default."),
        ("block", Space, Extended, ""),
        ("align", Align, Extended, "Advances to a multiple of a power of two."),
        ("org", Origin, Both, "Sets the address of the following code."),
        ("equ", Equate, Both, "`name equ value` defines a constant."),
        ("defl", Assign, Both, "`name defl value` sets a symbol that can be set again."),
        ("disp phase textarea", Displace, Extended, "Assembles code to run at another address, up to `ent`."),
        ("ent endt dephase unphase", EndDisplace, Extended, "Ends `disp`."),
        ("include", Include, Both, "Assembles another source file here."),
        ("incbin", IncludeBinary, Both, "`incbin file, offset, length`: the bytes of a file."),
        ("binary insert", IncludeBinary, Extended, ""),
        ("if", If(Expression, true), Both, "Assembles the following lines if a value is not zero."),
        ("ifn", If(Expression, false), Sjasmplus, "Assembles the following lines if a value is zero."),
        ("ifdef", If(Defined, true), Both, "Tests whether a name is defined."),
        ("ifndef", If(Defined, false), Both, ""),
        ("ifused", If(Used, true), Sjasmplus, "Tests whether a label is used."),
        ("ifnused", If(Used, false), Sjasmplus, ""),
        ("elseif", ElseIf, Extended, "Tests another condition if the earlier ones were false."),
        ("else", Else, Both, "Starts the lines for a false condition."),
        ("endif", EndIf, Both, "Ends `if`."),
        ("macro", Macro, Both, "`name macro parameters` defines a macro, up to `endm`."),
        ("rept", Repeat, Both, "`rept count, counter` repeats lines."),
        ("dup", Repeat, Sjasmplus, ""),
        ("while", While, Sjasmplus, "Repeats lines while a value is not zero, up to `endw`."),
        ("irp", ForEach, Pasmo, "`irp name, values` repeats lines for each value, up to `endm`."),
        ("endm", EndBlock, Both, "Ends a macro or a repetition."),
        ("edup endr endw", EndBlock, Extended, ""),
        ("exitm", ExitMacro, Pasmo, "Leaves a macro or a repetition."),
        (".shift", Shift, Pasmo, "Discards the first argument of a macro."),
        ("proc", Procedure, Pasmo, "Starts a scope for `local`, up to `endp`."),
        ("endp", EndProcedure, Pasmo, "Ends `proc`."),
        ("local", Local, Pasmo, "Makes names local to a macro or a `proc`."),
        ("module", Module, Sjasmplus, "Prefixes the following labels with a name, up to `endmodule`."),
        ("endmodule endmod", EndModule, Sjasmplus, "Ends `module`."),
        ("struct", Struct, Sjasmplus, "Defines the fields of a structure, up to `ends`."),
        ("ends", EndStruct, Sjasmplus, "Ends `struct`."),
        ("define", Define, Sjasmplus, "`define name text` replaces a name with text."),
        ("defarray", DefineArray, Sjasmplus, "`defarray name texts` replaces `name[index]` with text."),
        ("undefine", Undefine, Sjasmplus, "Removes a `define`."),
        ("assert", Assert, Extended, "Fails the build if a value is zero."),
        ("display", Display, Sjasmplus, "Prints strings and values during the build."),
        (".error", Error, Pasmo, "Fails the build with a message."),
        (".warning", Warning, Pasmo, "Reports a warning."),
        ("end", End, Both, "Ends the source. Its operand is the address at which the program starts."),
        ("opt", Options, Sjasmplus, "Sets options of the syntax."),
        ("setbp setbreakpoint", Breakpoint, Sjasmplus, "Stops the debugger here, or at an address."),
        ("device", Device, Sjasmplus, "Selects the memory: `zxspectrum48` or `zxspectrum128`."),
        ("slot", Slot, Sjasmplus, "Selects the quarter of memory that `page` changes."),
        ("page", Page, Sjasmplus, "Selects the bank that the following code goes into."),
        ("mmu", MapPages, Sjasmplus, "`mmu slot, page, address` combines `slot`, `page` and `org`."),
        ("savebin save3dos savehex", SaveBinary, Sjasmplus, "Selects the program's bytes: `file, start, length`."),
        ("savetrd savehob", SaveToDisk, Sjasmplus, "Selects the program's bytes: `file, name, start, length`."),
        ("savesna", SaveSnapshot, Sjasmplus, "`savesna file, start` selects all memory, and the start address."),
        ("savetap", SaveTape, Sjasmplus, "Selects the start address, or a block of the program's bytes."),
        ("output tapout hexout", StartOutput, Sjasmplus, "Selects the following bytes as the program's."),
        ("outend tapend hexend", EndOutput, Sjasmplus, "Ends `output`."),
        ("public", Ignored, Pasmo, "Has no effect: only the requested output is written."),
        ("emptytap emptytrd savedev export labelslist cspectmap bplist sldopt", Ignored, Sjasmplus, ""),
    ]
};

const UNSUPPORTED_KEYWORDS: [(&str, &str); 6] = [
    ("includelua endlua", "Lua scripting"),
    (
        "ldix ldws ldirx lddx lddrx ldpirx outinb mul swapnib mirror nextreg pixeldn pixelad setae test bsla bsra bsrl \
         bsrf brlc savenex",
        "the ZX Spectrum Next",
    ),
    ("mulub muluw", "the R800"),
    ("saveamsdos savecdt savecpcsna savecpr", "the Amstrad CPC"),
    ("relocate_start relocate_end relocate_table", "relocation"),
    ("defdevice encoding fpos size inchob inctrd", "sjasmplus's devices and file formats"),
];

/// Other spellings of instructions.
const MNEMONIC_ALIASES: [&str; 4] = ["sli", "exa", "exd", "inf"];

const MAX_KEYWORD_LENGTH: usize = 16;

static KEYWORDS: LazyLock<FxHashMap<u128, AsmKeyword>> = LazyLock::new(|| {
    let mut keywords = FxHashMap::default();
    let mut add = |names: &str, operation, availability| {
        keywords.extend(names.split(' ').map(|name| (pack_keyword(name), AsmKeyword { operation, availability })));
    };
    for &(names, operation, availability, _) in DIRECTIVES {
        add(names, operation, availability);
    }
    for (names, feature) in UNSUPPORTED_KEYWORDS {
        add(names, Operation::Unsupported(feature), Availability::Extended);
    }
    add("lua", Operation::Lua, Availability::Sjasmplus);
    add("shellexec", Operation::Ignored, Availability::Sjasmplus);
    for name in iter_mnemonics() {
        add(name, Operation::Instruction(pack_word(name)), Availability::Both);
    }
    for name in MNEMONIC_ALIASES {
        add(name, Operation::Instruction(pack_word(name)), Availability::Extended);
    }
    keywords
});

#[inline]
fn pack_keyword(word: &str) -> u128 {
    word.bytes().fold(0, |packed, byte| packed << 8 | u128::from(byte.to_ascii_lowercase()))
}

/// `word` may be in any letter case, and a directive may start with a dot.
#[inline]
pub(super) fn find_keyword(word: &str) -> Option<AsmKeyword> {
    if word.len() > MAX_KEYWORD_LENGTH {
        return None;
    }
    KEYWORDS.get(&pack_keyword(word)).copied().or_else(|| {
        let keyword = *KEYWORDS.get(&pack_keyword(word.strip_prefix('.')?))?;
        let availability = if keyword.is_reserved() { Availability::Extended } else { keyword.availability };
        (!matches!(keyword.operation, Operation::Instruction(_))).then_some(AsmKeyword { availability, ..keyword })
    })
}

pub fn iter_mnemonics() -> impl Iterator<Item = &'static str> {
    encoding_table::TABLE.mnemonics.iter().map(String::as_str)
}

/// Yields the name and the help of each directive.
pub fn iter_directives() -> impl Iterator<Item = (&'static str, &'static str)> {
    let rows = DIRECTIVES.iter().scan("", |current_help, &(names, _, _, help)| {
        *current_help = if help.is_empty() { current_help } else { help };
        Some((names, *current_help))
    });
    rows.flat_map(|(names, help)| names.split(' ').map(move |name| (name, help)))
}

/// Returns the size of each value, if `statement` is a list of values.
pub fn find_element_size(statement: &str) -> Option<u8> {
    match find_keyword(Cursor::new(statement, None).peek_word())?.operation {
        Operation::Data(DataFormat::Values(size)) => Some(size),
        _ => None,
    }
}

/// Whether `word` is a mnemonic, a directive, a register or a condition.
pub fn is_reserved_word(word: &str) -> bool {
    const OPERANDS: &str = "a b c d e h l i r af bc de hl sp ix iy ixh ixl iyh iyl nz z nc po pe p m";
    find_keyword(word).is_some() || OPERANDS.split(' ').any(|operand| operand.eq_ignore_ascii_case(word))
}
