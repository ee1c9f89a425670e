//! sjasmplus's other spellings of instructions, and its composite forms such as `ld de,hl`.

use super::cursor::pack_word;
use super::encoding_table::{IMMEDIATE, INDEXED_IX, INDEXED_IY, OpcodeEncoding};
use super::instruction::find_encoding;
use super::operand::{PAIR_HALVES, Z80Operand, is_any_word};

/// A packed mnemonic and its operands.
type PlainInstruction = (u64, Vec<Z80Operand>);
type InstructionList = Vec<PlainInstruction>;

/// Returns the real instructions for `mnemonic` with `operands`, or `None` if that is no composite form.
pub(super) fn expand_composite(
    mnemonic: u64,
    operands: &[Z80Operand],
) -> Option<Vec<(OpcodeEncoding, Vec<Z80Operand>)>> {
    let name = String::from_utf8_lossy(&mnemonic.to_be_bytes()).replace('\0', "");
    let instructions = match (name.as_str(), operands) {
        ("ld", &[destination, source]) => expand_load(destination, source)?,
        ("ldi", &[destination, source]) => expand_stepping_load(destination, source, "inc")?,
        ("ldd", &[destination, source]) => expand_stepping_load(destination, source, "dec")?,
        ("add" | "adc" | "sbc", &[source]) => vec![(mnemonic, vec![Z80Operand::named("a"), source])],
        ("add" | "adc" | "sbc" | "sub", &[destination, source]) => expand_arithmetic(&name, destination, source)?,
        ("rl" | "rr" | "sla" | "sll" | "sra" | "srl", &[pair]) => expand_shift(&name, pair)?,
        _ => vec![find_alias(&name, operands)?],
    };
    instructions.into_iter().map(|(mnemonic, operands)| Some((find_encoding(mnemonic, &operands)?, operands))).collect()
}

fn create(mnemonic: &str, operands: &[&str]) -> PlainInstruction {
    (pack_word(mnemonic), operands.iter().map(|name| Z80Operand::named(name)).collect())
}

fn create_load(destination: Z80Operand, source: Z80Operand) -> PlainInstruction {
    (pack_word("ld"), vec![destination, source])
}

fn find_alias(mnemonic: &str, operands: &[Z80Operand]) -> Option<PlainInstruction> {
    const ALIASES: [(&str, &[&str], &str, &[&str]); 13] = [
        ("exa", &[], "ex", &["af", "af'"]),
        ("ex", &["af"], "ex", &["af", "af'"]),
        ("ex", &["af", "af"], "ex", &["af", "af'"]),
        ("exd", &[], "ex", &["de", "hl"]),
        ("ex", &["hl", "de"], "ex", &["de", "hl"]),
        ("ex", &["hl", "(sp)"], "ex", &["(sp)", "hl"]),
        ("ex", &["ix", "(sp)"], "ex", &["(sp)", "ix"]),
        ("ex", &["iy", "(sp)"], "ex", &["(sp)", "iy"]),
        ("jp", &["hl"], "jp", &["(hl)"]),
        ("jp", &["ix"], "jp", &["(ix)"]),
        ("jp", &["iy"], "jp", &["(iy)"]),
        ("inf", &[], "in", &["f", "(c)"]),
        ("in", &["(c)"], "in", &["f", "(c)"]),
    ];
    let has_operands =
        |names: &[&str]| operands.iter().map(|operand| operand.pattern).eq(names.iter().map(|name| pack_word(name)));
    let &(.., real_mnemonic, real_operands) =
        ALIASES.iter().find(|alias| alias.0 == mnemonic && has_operands(alias.1))?;
    Some(create(real_mnemonic, real_operands))
}

/// Returns the high half and the low half of a register pair.
fn split_pair(pair: Z80Operand) -> Option<[Z80Operand; 2]> {
    let [_, high, low] = PAIR_HALVES.iter().find(|halves| pack_word(halves[0]) == pair.pattern)?;
    Some([Z80Operand::named(high), Z80Operand::named(low)])
}

/// Returns the pair that holds the address of `memory`.
fn find_pointer(memory: Z80Operand) -> Option<&'static str> {
    let pointers = [("(bc)", "bc"), ("(de)", "de"), ("(hl)", "hl"), ("(ix+d)", "ix"), ("(iy+d)", "iy")];
    pointers.into_iter().find(|(pattern, _)| pack_word(pattern) == memory.pattern).map(|(_, pair)| pair)
}

/// Returns the loads of the low and the high byte, and the pointer, if one operand is a pair and the other is memory.
/// `high_offset` is added to the displacement of the high byte.
fn split_word_transfer(
    destination: Z80Operand,
    source: Z80Operand,
    high_offset: i32,
) -> Option<([PlainInstruction; 2], &'static str)> {
    let is_store = split_pair(source).is_some();
    let (memory, pair) = if is_store { (destination, source) } else { (source, destination) };
    let ([high, low], pointer) = (split_pair(pair)?, find_pointer(memory)?);
    let high_memory = Z80Operand { value: memory.value.saturating_add(high_offset), ..memory };
    let transfer = |half, memory| if is_store { create_load(memory, half) } else { create_load(half, memory) };
    (pair.pattern != pack_word(pointer)).then(|| ([transfer(low, memory), transfer(high, high_memory)], pointer))
}

fn expand_load(destination: Z80Operand, source: Z80Operand) -> Option<InstructionList> {
    if let (Some([high, low]), Some([source_high, source_low])) = (split_pair(destination), split_pair(source)) {
        let uses_stack = destination.pattern != source.pattern
            && [destination, source].iter().all(|pair| is_any_word!(pair.pattern, "hl" | "ix" | "iy"));
        return Some(match uses_stack {
            true => vec![(pack_word("push"), vec![source]), (pack_word("pop"), vec![destination])],
            false => vec![create_load(high, source_high), create_load(low, source_low)],
        });
    }
    let ([low, high], pointer) = split_word_transfer(destination, source, 1)?;
    let is_indexed = [destination, source].iter().any(|operand| matches!(operand.pattern, INDEXED_IX | INDEXED_IY));
    Some(if is_indexed {
        vec![low, high]
    } else {
        vec![low, create("inc", &[pointer]), high, create("dec", &[pointer])]
    })
}

/// Expands `ldi` or `ldd` with operands. `step` is `inc` or `dec`.
fn expand_stepping_load(destination: Z80Operand, source: Z80Operand, step: &str) -> Option<InstructionList> {
    if let Some(([low, high], pointer)) = split_word_transfer(destination, source, 0).filter(|_| step == "inc") {
        return Some(vec![low, create(step, &[pointer]), high, create(step, &[pointer])]);
    }
    let pointer = find_pointer(destination).or(find_pointer(source))?;
    Some(vec![create_load(destination, source), create(step, &[pointer])])
}

fn expand_arithmetic(mnemonic: &str, destination: Z80Operand, mut source: Z80Operand) -> Option<InstructionList> {
    let is_de = is_any_word!(destination.pattern, "de");
    if source.pattern == IMMEDIATE || !(is_de || is_any_word!(destination.pattern, "hl")) {
        return None;
    }
    if is_de && is_any_word!(source.pattern, "de" | "hl") {
        source = Z80Operand::named(if is_any_word!(source.pattern, "de") { "hl" } else { "de" });
    }
    let clear_carry = (mnemonic == "sub").then(|| create("or", &["a"]));
    let exchange = is_de.then(|| create("ex", &["de", "hl"]));
    let operation =
        (pack_word(if mnemonic == "sub" { "sbc" } else { mnemonic }), vec![Z80Operand::named("hl"), source]);
    Some([clear_carry, exchange.clone(), Some(operation), exchange].into_iter().flatten().collect())
}

fn expand_shift(mnemonic: &str, pair: Z80Operand) -> Option<InstructionList> {
    let [high, low] = split_pair(pair)?;
    Some(match mnemonic {
        "sla" if is_any_word!(pair.pattern, "hl") => vec![create("add", &["hl", "hl"])],
        "rl" | "sla" | "sll" => vec![(pack_word(mnemonic), vec![low]), (pack_word("rl"), vec![high])],
        _ => vec![(pack_word(mnemonic), vec![high]), (pack_word("rr"), vec![low])],
    })
}
