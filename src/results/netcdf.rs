//! The draws of Markov chains as a NetCDF-4 file with the group `posterior`, which is how ArviZ stores them.
//!
//! NetCDF-4 is HDF5 in which each dimension is a *dimension scale*. This writes the few structures that such a file needs,
//! in their oldest versions, which have no checksums. The HDF5 File Format Specification describes them under the same names.

const SIGNATURE: &[u8] = b"\x89HDF\r\n\x1a\n";
const SUPERBLOCK_BYTES: usize = 96;
const GLOBAL_HEAP_BYTES: usize = 4096;
const UNDEFINED_ADDRESS: u64 = u64::MAX;

/// The types of an object header's messages.
#[derive(Clone, Copy)]
enum Message {
    Dataspace = 1,
    LinkInfo = 2,
    Datatype = 3,
    FillValue = 5,
    Link = 6,
    DataLayout = 8,
    GroupInfo = 10,
    Attribute = 12,
}

// A datatype has its class and version, three bytes of flags, its size, and then the properties of its class.
/// Signed and little-endian, with 64 bits from bit 0.
const INTEGER: &[u8] = &[0x10, 0x08, 0, 0, 8, 0, 0, 0, 0, 0, 64, 0];
/// Little-endian, with the sign in bit 63, 11 bits of exponent from bit 52, 52 of mantissa from bit 0, and the bias 1023.
const DOUBLE: &[u8] = &[0x11, 0x20, 63, 0, 8, 0, 0, 0, 0, 0, 64, 0, 52, 11, 0, 52, 0xff, 0x03, 0, 0];
/// A sequence of any length, whose elements are references to objects.
const REFERENCES: &[u8] = &[0x19, 0, 0, 0, 16, 0, 0, 0, 0x17, 0, 0, 0, 8, 0, 0, 0];

/// Each parameter has a name and its draws, chain after chain. No parameter may be called `chain` or `draw`.
pub fn posterior(parameters: &[(&str, &[f64])], chains: usize, draws: usize) -> Vec<u8> {
    let (mut file, shape) = (File(vec![0; SUPERBLOCK_BYTES]), [chains as u64, draws as u64]);
    let mut members = Vec::new();
    for (name, length) in ["chain", "draw"].into_iter().zip(shape) {
        let attributes = [text_attribute("CLASS", "DIMENSION_SCALE"), text_attribute("NAME", name)];
        members.push((name, file.dataset(INTEGER, &[length], &mut (0..length), &attributes)));
    }
    let dimensions = file.references(&[members[0].1, members[1].1]);
    let attributes = [attribute("DIMENSION_LIST", REFERENCES, &[2], &dimensions)];
    for &(name, values) in parameters {
        let mut words = values.iter().map(|value| value.to_bits());
        members.push((name, file.dataset(DOUBLE, &shape, &mut words, &attributes)));
    }
    let posterior = file.group(&members);
    let root = file.group(&[("posterior", posterior)]);
    file.finish(root)
}

/// Each structure is appended after those that it refers to, and the superblock is filled in last.
struct File(Vec<u8>);

impl File {
    fn end(&self) -> u64 {
        self.0.len() as u64
    }

    /// Appends an object header, and gives its address.
    fn object(&mut self, messages: Vec<(Message, Vec<u8>)>) -> u64 {
        let (address, count, mut body) = (self.end(), messages.len() as u16, Vec::new());
        for (kind, data) in messages {
            let data = padded(&data);
            body.extend([kind as u16, data.len() as u16, 0, 0].map(u16::to_le_bytes).concat());
            body.extend(data);
        }
        // The version, the number of messages, the number of links to the object, and the size of the messages.
        self.0.extend([1, count, 1, 0].map(u16::to_le_bytes).concat());
        self.0.extend([words(&[body.len() as u64]), body].concat());
        address
    }

    fn dataset(
        &mut self,
        datatype: &[u8],
        shape: &[u64],
        values: &mut dyn Iterator<Item = u64>,
        attributes: &[Vec<u8>],
    ) -> u64 {
        const NO_FILL_VALUE: [u8; 4] = [2, 2, 2, 0];
        const CONTIGUOUS: [u8; 2] = [3, 1];
        let start = self.end();
        values.for_each(|word| self.0.extend(word.to_le_bytes()));
        let mut messages = vec![
            (Message::Dataspace, dataspace(shape)),
            (Message::Datatype, datatype.to_vec()),
            (Message::FillValue, NO_FILL_VALUE.to_vec()),
            (Message::DataLayout, [&CONTIGUOUS[..], &words(&[start, self.end() - start])].concat()),
        ];
        messages.extend(attributes.iter().map(|attribute| (Message::Attribute, attribute.clone())));
        self.object(messages)
    }

    /// A group whose header holds its links, numbered so that readers keep their order.
    fn group(&mut self, members: &[(&str, u64)]) -> u64 {
        const TRACKS_ORDER: [u8; 2] = [0, 1];
        // The flags say that the link's number, its character set and a length of 8 bytes precede its name.
        const LINK: [u8; 2] = [1, 0b1_0111];
        const UTF_8: u8 = 1;
        let indices = words(&[members.len() as u64, UNDEFINED_ADDRESS, UNDEFINED_ADDRESS]);
        let mut messages = vec![
            (Message::LinkInfo, [&TRACKS_ORDER[..], &indices].concat()),
            (Message::GroupInfo, vec![0, 0]),
        ];
        for (number, &(name, address)) in (0..).zip(members) {
            // A slash would separate groups, so the division sign stands in for it.
            let name = name.replace('/', "\u{2215}");
            let [number, length, address] = [number, name.len() as u64, address].map(u64::to_le_bytes);
            let link = [&LINK[..], &number, &[UTF_8], &length, name.as_bytes(), &address].concat();
            messages.push((Message::Link, link));
        }
        self.object(messages)
    }

    /// Appends a global heap with a reference to each object. Gives values of the type [`REFERENCES`], each with one of them.
    fn references(&mut self, objects: &[u64]) -> Vec<u8> {
        let (heap, end, mut values) = (self.end(), self.0.len() + GLOBAL_HEAP_BYTES, Vec::new());
        self.0.extend([&b"GCOL\x01\0\0\0"[..], &words(&[GLOBAL_HEAP_BYTES as u64])].concat());
        for (index, &object) in (1u32..).zip(objects) {
            self.0.extend(words(&[index.into(), 8, object]));
            values.extend([&1u32.to_le_bytes()[..], &heap.to_le_bytes(), &index.to_le_bytes()].concat());
        }
        // The index 0 marks the free space.
        self.0.extend(words(&[0, (end - self.0.len()) as u64]));
        self.0.resize(end, 0);
        values
    }

    fn finish(mut self, root: u64) -> Vec<u8> {
        // The versions, 8 bytes for an address and for a length, the usual sizes of B-trees' nodes, and no flags.
        const FORMAT: [u8; 16] = [0, 0, 0, 0, 0, 8, 8, 0, 4, 0, 16, 0, 0, 0, 0, 0];
        let addresses = words(&[0, UNDEFINED_ADDRESS, self.end(), UNDEFINED_ADDRESS]);
        let symbol_table_entry = words(&[0, root, 0, 0, 0]);
        self.0[..SUPERBLOCK_BYTES]
            .copy_from_slice(&[SIGNATURE, &FORMAT, &addresses, &symbol_table_entry].concat());
        self.0
    }
}

fn words(values: &[u64]) -> Vec<u8> {
    values.iter().flat_map(|value| value.to_le_bytes()).collect()
}

fn padded(bytes: &[u8]) -> Vec<u8> {
    let mut bytes = bytes.to_vec();
    bytes.resize(bytes.len().next_multiple_of(8), 0);
    bytes
}

fn dataspace(shape: &[u64]) -> Vec<u8> {
    [padded(&[1, shape.len() as u8]), words(shape)].concat()
}

fn attribute(name: &str, datatype: &[u8], shape: &[u64], value: &[u8]) -> Vec<u8> {
    let (name, dataspace) = (format!("{name}\0"), dataspace(shape));
    let head = [1, name.len(), datatype.len(), dataspace.len()].map(|field| (field as u16).to_le_bytes());
    [&head.concat(), name.as_bytes(), datatype, &dataspace, value].map(padded).concat()
}

fn text_attribute(name: &str, text: &str) -> Vec<u8> {
    let text = format!("{text}\0");
    let string = [0x13, text.len() as u32].map(u32::to_le_bytes).concat();
    attribute(name, &string, &[], text.as_bytes())
}
