//! Reads a struct in Thrift's compact protocol as a tree.

use std::io::Read;

use crate::results::parquet::thrift::{BINARY, BYTE, DOUBLE, FALSE, I16, I64, LIST, LONG, SET, STRUCT, TRUE};

/// Parquet's structs are nested a few levels deep.
const MAX_DEPTH: usize = 32;

pub enum Node {
    /// An integer of any width, or a boolean as 0 or 1.
    Integer(i64),
    Bytes(Vec<u8>),
    List(Vec<Node>),
    /// Fields with their ids.
    Struct(Vec<(i64, Node)>),
}

impl Node {
    pub fn read(input: &mut dyn Read) -> Option<Self> {
        value(input, STRUCT, 0)
    }

    pub fn field(&self, id: i64) -> Option<&Node> {
        let Self::Struct(fields) = self else { return None };
        fields.iter().find(|field| field.0 == id).map(|field| &field.1)
    }

    /// A field that is a count, an offset or a code, and so is not negative.
    pub fn number(&self, id: i64) -> Option<usize> {
        let &Self::Integer(integer) = self.field(id)? else { return None };
        integer.try_into().ok()
    }

    pub fn text(&self, id: i64) -> Option<&str> {
        let Self::Bytes(bytes) = self.field(id)? else { return None };
        str::from_utf8(bytes).ok()
    }

    pub fn take_list(&mut self, id: i64) -> Option<Vec<Node>> {
        let Self::Struct(fields) = self else { return None };
        let (_, Self::List(list)) = fields.iter_mut().find(|field| field.0 == id)? else { return None };
        Some(std::mem::take(list))
    }
}

fn value(input: &mut dyn Read, kind: u8, depth: usize) -> Option<Node> {
    Some(match kind {
        _ if depth > MAX_DEPTH => return None,
        TRUE | FALSE | BYTE => Node::Integer(byte(input)?.into()),
        I16..=I64 => Node::Integer(signed(input)?),
        DOUBLE => Node::Bytes(bytes(input, 8)?),
        BINARY => Node::Bytes(varint(input).and_then(|length| bytes(input, length))?),
        LIST | SET => {
            let (head, mut elements) = (byte(input)?, Vec::new());
            for _ in 0..if head >> 4 == LONG { varint(input)? } else { (head >> 4).into() } {
                elements.push(value(input, head & 15, depth + 1)?);
            }
            Node::List(elements)
        }
        STRUCT => {
            let (mut fields, mut id) = (Vec::new(), 0i64);
            while let head @ 1.. = byte(input)? {
                id = if head >> 4 == 0 { signed(input)? } else { id.checked_add((head >> 4).into())? };
                fields.push(match head & 15 {
                    kind @ (TRUE | FALSE) => (id, Node::Integer((kind == TRUE).into())),
                    kind => (id, value(input, kind, depth + 1)?),
                });
            }
            Node::Struct(fields)
        }
        _ => return None,
    })
}

fn byte(input: &mut dyn Read) -> Option<u8> {
    let mut byte = [0];
    input.read_exact(&mut byte).ok().map(|()| byte[0])
}

/// Memory is taken as the bytes arrive, since `length` may be wrong.
pub fn bytes(input: &mut dyn Read, length: u64) -> Option<Vec<u8>> {
    let mut bytes = Vec::new();
    (input.take(length).read_to_end(&mut bytes).ok()? as u64 == length).then_some(bytes)
}

/// Seven bits a byte, the lowest first. A byte's top bit says that another follows.
pub fn varint(input: &mut dyn Read) -> Option<u64> {
    let mut value = 0;
    for shift in (0..u64::BITS).step_by(7) {
        let byte = byte(input)?;
        value |= u64::from(byte & 0x7f) << shift;
        if byte < 0x80 {
            return Some(value);
        }
    }
    None
}

/// A varint whose lowest bit is the sign.
pub fn signed(input: &mut dyn Read) -> Option<i64> {
    varint(input).map(|value| (value >> 1) as i64 ^ -((value & 1) as i64))
}
