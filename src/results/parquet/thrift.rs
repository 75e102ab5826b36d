//! Thrift's compact protocol, in which Parquet stores its page headers and its footer.

// The protocol's types. A field that is true or false has no bytes besides its type.
pub const TRUE: u8 = 1;
pub const FALSE: u8 = 2;
pub const BYTE: u8 = 3;
pub const I16: u8 = 4;
pub const I32: u8 = 5;
pub const I64: u8 = 6;
pub const DOUBLE: u8 = 7;
pub const BINARY: u8 = 8;
pub const LIST: u8 = 9;
pub const SET: u8 = 10;
pub const STRUCT: u8 = 12;

/// In the head of a list, this length says that the true one follows.
pub const LONG: u8 = 15;

/// The fields of a struct. Their ids must ascend, in steps of at most 15.
#[derive(Default)]
pub struct Struct {
    bytes: Vec<u8>,
    last_id: u8,
}

/// The elements of a list, which are all of one type.
#[derive(Default)]
pub struct List {
    bytes: Vec<u8>,
    length: u64,
}

impl Struct {
    fn field(mut self, id: u8, kind: u8, write: impl FnOnce(&mut Vec<u8>)) -> Self {
        self.bytes.push((id - self.last_id) << 4 | kind);
        self.last_id = id;
        write(&mut self.bytes);
        self
    }

    pub fn i32(self, id: u8, value: usize) -> Self {
        self.field(id, I32, |bytes| push_integer(bytes, value as u64))
    }

    pub fn i64(self, id: u8, value: u64) -> Self {
        self.field(id, I64, |bytes| push_integer(bytes, value))
    }

    pub fn binary(self, id: u8, value: &[u8]) -> Self {
        self.field(id, BINARY, |bytes| push_binary(bytes, value))
    }

    pub fn nested(self, id: u8, value: Struct) -> Self {
        self.field(id, STRUCT, |bytes| bytes.extend(value.end()))
    }

    pub fn list(self, id: u8, elements: u8, list: List) -> Self {
        self.field(id, LIST, |bytes| {
            bytes.push((list.length.min(LONG.into()) as u8) << 4 | elements);
            if list.length >= LONG.into() {
                push_varint(bytes, list.length);
            }
            bytes.extend(list.bytes);
        })
    }

    pub fn end(mut self) -> Vec<u8> {
        self.bytes.push(0);
        self.bytes
    }
}

impl List {
    pub fn of_integers(values: &[usize]) -> Self {
        let mut bytes = Vec::new();
        values.iter().for_each(|&value| push_integer(&mut bytes, value as u64));
        Self { bytes, length: values.len() as u64 }
    }

    pub fn of_one_text(text: &str) -> Self {
        let mut bytes = Vec::new();
        push_binary(&mut bytes, text.as_bytes());
        Self { bytes, length: 1 }
    }

    pub fn push(&mut self, element: Struct) {
        self.bytes.extend(element.end());
        self.length += 1;
    }
}

/// Seven bits a byte, the lowest first. A byte's top bit says that another follows.
pub fn push_varint(bytes: &mut Vec<u8>, mut value: u64) {
    while value >= 0x80 {
        bytes.push(value as u8 | 0x80);
        value >>= 7;
    }
    bytes.push(value as u8);
}

/// The lowest bit is the sign, and no integer that is written here is negative.
fn push_integer(bytes: &mut Vec<u8>, value: u64) {
    push_varint(bytes, value << 1);
}

fn push_binary(bytes: &mut Vec<u8>, value: &[u8]) {
    push_varint(bytes, value.len() as u64);
    bytes.extend_from_slice(value);
}
