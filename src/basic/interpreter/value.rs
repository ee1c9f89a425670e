//! The storage and the values of BASIC variables.

use std::ops::Range;

use crate::machine::Machine;

#[derive(Clone, Debug, PartialEq)]
pub enum BasicValue {
    Number(f64),
    /// In the machine's character set.
    Text(Vec<u8>),
    /// Indexed by the first subscript; further dimensions are nested arrays.
    Array(Vec<BasicValue>),
}

/// Returns an integer unchanged, and rounds any other `number` to the nine digits that a five-byte float holds.
fn round_for_display(number: f64) -> f64 {
    if number.fract() == 0.0 && number.abs() < 1e10 {
        number + 0.0
    } else {
        format!("{number:.8e}").parse().unwrap_or(number)
    }
}

/// How an interpreter indexes and stores arrays.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ArrayLayout {
    pub first_subscript: u16,
    /// A fractional subscript is rounded; otherwise it is truncated.
    pub rounds_subscripts: bool,
    /// The last subscript varies fastest in memory; otherwise the first does.
    pub is_row_major: bool,
}

impl ArrayLayout {
    pub fn of(machine: &dyn Machine) -> ArrayLayout {
        machine.model().spec().interpreter.array_layout()
    }

    pub fn to_subscript(self, number: f64) -> i32 {
        (number + if self.rounds_subscripts { 0.5 } else { 0.0 }) as i32
    }
}

impl BasicValue {
    /// Whether IF treats the value as true.
    pub fn is_true(&self) -> bool {
        match self {
            BasicValue::Number(number) => *number != 0.0,
            BasicValue::Text(text) => !text.is_empty(),
            BasicValue::Array(_) => true,
        }
    }

    pub fn as_number(&self) -> Option<f64> {
        if let BasicValue::Number(number) = self { Some(*number) } else { None }
    }

    /// Formats the value. Strings are quoted, and `escape` converts their contents.
    pub fn format(&self, escape: &dyn Fn(&[u8]) -> String) -> String {
        match self {
            BasicValue::Number(number) if *number != 0.0 && !(1e-5..1e10).contains(&number.abs()) => {
                format!("{:E}", round_for_display(*number))
            }
            BasicValue::Number(number) => round_for_display(*number).to_string(),
            BasicValue::Text(text) => format!("\"{}\"", escape(text)),
            BasicValue::Array(items) => {
                format!("[{}]", items.iter().map(|item| item.format(escape)).collect::<Vec<_>>().join(", "))
            }
        }
    }

    pub fn to_json(&self, escape: &dyn Fn(&[u8]) -> String) -> serde_json::Value {
        match self {
            BasicValue::Number(number) if number.fract() == 0.0 && number.abs() < 1e10 => (*number as i64).into(),
            BasicValue::Number(number) => round_for_display(*number).into(),
            BasicValue::Text(text) => escape(text).into(),
            BasicValue::Array(items) => items.iter().map(|item| item.to_json(escape)).collect(),
        }
    }
}

/// The storage format of one value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ValueEncoding {
    Float,
    /// Two bytes, high first.
    Integer,
    /// A length and a pointer.
    Descriptor,
    /// This number of characters, stored inline.
    Characters(u16),
}

impl ValueEncoding {
    fn size(self) -> usize {
        match self {
            ValueEncoding::Float => 5,
            ValueEncoding::Integer => 2,
            ValueEncoding::Descriptor => 3,
            ValueEncoding::Characters(length) => length.into(),
        }
    }

    pub(crate) fn read(self, machine: &dyn Machine, address: u16) -> BasicValue {
        let byte = |offset: usize| machine.peek(address.wrapping_add(offset as u16));
        match self {
            ValueEncoding::Float => {
                BasicValue::Number(machine.model().dialect().decode_number(std::array::from_fn(byte)))
            }
            ValueEncoding::Integer => BasicValue::Number(i16::from_be_bytes(std::array::from_fn(byte)).into()),
            ValueEncoding::Descriptor => {
                BasicValue::Text(machine.peek_bytes(u16::from_le_bytes([byte(1), byte(2)]), byte(0).into()))
            }
            ValueEncoding::Characters(length) => BasicValue::Text(machine.peek_bytes(address, length.into())),
        }
    }
}

/// The location and layout of a variable. It is valid only until the machine runs again.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct VariableSlot {
    pub address: u16,
    pub encoding: ValueEncoding,
    /// The element count of each dimension; empty for a scalar.
    pub dimensions: Vec<u16>,
}

impl VariableSlot {
    pub(crate) fn scalar(address: u16, encoding: ValueEncoding) -> VariableSlot {
        VariableSlot { address, encoding, dimensions: Vec::new() }
    }

    /// Returns `None` unless the elements take exactly `size` bytes, which distinguishes an array from corrupted
    /// memory.
    pub(crate) fn array(
        address: u16,
        encoding: ValueEncoding,
        dimensions: Vec<u16>,
        size: usize,
    ) -> Option<VariableSlot> {
        let required_size =
            dimensions.iter().try_fold(encoding.size(), |size, &count| size.checked_mul(count.into()))?;
        (required_size == size && size > 0).then_some(VariableSlot { address, encoding, dimensions })
    }

    pub fn read_value(&self, machine: &dyn Machine) -> BasicValue {
        self.read_subarray(machine, self.address, 0)
    }

    /// Reads an element, a row or one character of a string. `subscripts` start at [`ArrayLayout::first_subscript`].
    pub fn read_element(&self, machine: &dyn Machine, subscripts: &[u16]) -> Option<BasicValue> {
        let first = ArrayLayout::of(machine).first_subscript;
        let mut address = self.address;
        for (level, subscript) in subscripts.iter().enumerate() {
            let index = subscript.checked_sub(first)?;
            match (self.dimensions.get(level), self.encoding) {
                (Some(&count), _) if index < count => {
                    address = self.compute_element_address(machine, address, level, index)
                }
                (None, ValueEncoding::Characters(length)) if index < length && level + 1 == subscripts.len() => {
                    return Some(ValueEncoding::Characters(1).read(machine, address.wrapping_add(index)));
                }
                _ => return None,
            }
        }
        Some(self.read_subarray(machine, address, subscripts.len()))
    }

    /// Returns the address range of one element or of a scalar.
    pub fn find_element_range(&self, machine: &dyn Machine, subscripts: &[u16]) -> Option<Range<u16>> {
        let first = ArrayLayout::of(machine).first_subscript;
        let address = (0..self.dimensions.len()).try_fold(self.address, |address, level| {
            let index = subscripts.get(level)?.checked_sub(first).filter(|&index| index < self.dimensions[level])?;
            Some(self.compute_element_address(machine, address, level, index))
        })?;
        Some(address..address.checked_add(self.encoding.size() as u16)?)
    }

    fn read_subarray(&self, machine: &dyn Machine, address: u16, level: usize) -> BasicValue {
        let Some(&count) = self.dimensions.get(level) else { return self.encoding.read(machine, address) };
        let element = |index| {
            self.read_subarray(machine, self.compute_element_address(machine, address, level, index), level + 1)
        };
        BasicValue::Array((0..count).map(element).collect())
    }

    fn compute_element_address(&self, machine: &dyn Machine, address: u16, level: usize, index: u16) -> u16 {
        let inner_dimensions = if ArrayLayout::of(machine).is_row_major {
            &self.dimensions[level + 1..]
        } else {
            &self.dimensions[..level]
        };
        address.wrapping_add(inner_dimensions.iter().product::<u16>() * self.encoding.size() as u16 * index)
    }
}
