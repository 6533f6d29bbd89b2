//! MATLAB's level 5 `.mat` files, as `save -v6` and `-v7` write them.

use anyhow::{Context, anyhow, bail, ensure};
use flate2::read::ZlibDecoder;
use ndarray::ArrayD;

use super::{Variable, element::Encoding};
use crate::{Result, data::source};

const HEADER_BYTES: usize = 128;
const DAMAGED: &str = "it is cut short or damaged";

// Types of data element.
const MATRIX: u32 = 14;
const COMPRESSED: u32 = 15;

// Classes of array, and a flag beside them.
const SPARSE: u32 = 5;
const OPAQUE: u32 = 17;
const COMPLEX: u32 = 0x800;

pub(super) fn parse(bytes: &[u8]) -> Result<Vec<Variable>> {
    let (header, rest) = bytes.split_at_checked(HEADER_BYTES).context(DAMAGED)?;
    let big_endian = match &header[124..] {
        b"\0\x01IM" => false,
        b"\x01\0MI" => true,
        _ => bail!("it is not a level 5 file (7.3 is HDF5); save it again with `save -v7`"),
    };
    let (mut elements, mut variables) = (Elements { rest, big_endian }, Vec::new());
    let mut expanded = 0;
    while !elements.rest.is_empty() {
        let (mut element, inflated) = (elements.next()?, &mut Vec::new());
        if element.kind == COMPRESSED {
            *inflated = source::read_to_end(source::inflate(element.data, ZlibDecoder::new), 0)?;
            expanded += inflated.len() as u64;
            source::check_growth(bytes.len() as u64, expanded)?;
            source::check_size(expanded)?;
            element = Elements { rest: inflated, big_endian }.next()?;
        }
        ensure!(element.kind == MATRIX, DAMAGED);
        variables.extend(variable(Elements { rest: element.data, big_endian })?);
    }
    Ok(variables)
}

/// `None` for the nameless bookkeeping that MATLAB adds to a file with objects.
fn variable(mut parts: Elements) -> Result<Option<Variable>> {
    let flags = Elements { rest: parts.next()?.data, ..parts }.word()?;
    let class = flags & 0xff;
    let shape = if class == OPAQUE { Vec::new() } else { parts.indices()? };
    ensure!(shape.len() <= 64, DAMAGED);
    let name = String::from_utf8_lossy(parts.next()?.data).into_owned();
    let array = match class {
        _ if flags & COMPLEX != 0 => Err(anyhow!("it is complex; save its parts separately")),
        SPARSE => sparse(parts, &shape),
        6..=15 => parts.numbers().and_then(|(stored, data)| stored.array(data, &shape, true)),
        _ => Err(anyhow!("it is text, a cell array, a struct or an object, not a numeric matrix")),
    };
    Ok((!name.is_empty()).then(|| Variable::new(name, array)))
}

/// Compressed columns: each value's row, where each column starts, and the values.
fn sparse(mut parts: Elements, shape: &[usize]) -> Result<ArrayD<f64>> {
    let &[height, width] = shape else { bail!(DAMAGED) };
    source::check_shape(height, width)?;
    source::check_growth(parts.rest.len() as u64, height as u64 * width as u64)?;
    let (rows, starts) = (parts.indices()?, parts.indices()?);
    let values = parts.numbers().and_then(|(stored, data)| stored.values(data))?;
    ensure!(starts.len() == width + 1 && starts.is_sorted(), DAMAGED);
    let mut array = ArrayD::zeros(shape);
    for (column, span) in starts.windows(2).enumerate() {
        for at in span[0]..span[1] {
            let cell = rows.get(at).and_then(|&row| array.get_mut([row, column]));
            *cell.context(DAMAGED)? = *values.get(at).context(DAMAGED)?;
        }
    }
    Ok(array)
}

struct Element<'a> {
    kind: u32,
    data: &'a [u8],
}

/// Data elements, one after another.
#[derive(Clone, Copy)]
struct Elements<'a> {
    rest: &'a [u8],
    big_endian: bool,
}

impl<'a> Elements<'a> {
    fn word(&mut self) -> Result<u32> {
        let (&word, rest) = self.rest.split_first_chunk().context(DAMAGED)?;
        self.rest = rest;
        Ok(if self.big_endian { u32::from_be_bytes(word) } else { u32::from_le_bytes(word) })
    }

    fn next(&mut self) -> Result<Element<'a>> {
        let tag = self.word()?;
        // Up to four bytes of data share their eight bytes with a short tag.
        let is_short = tag >> 16 != 0;
        let (kind, size) = if is_short { (tag & 0xffff, tag >> 16) } else { (tag, self.word()?) };
        let data = self.rest.get(..size as usize).context(DAMAGED)?;
        let padded = match kind {
            _ if is_short => 4,
            COMPRESSED => data.len(),
            _ => data.len().next_multiple_of(8),
        };
        ensure!(data.len() <= padded, DAMAGED);
        self.rest = self.rest.get(padded..).unwrap_or_default();
        Ok(Element { kind, data })
    }

    /// MATLAB stores values in the narrowest type that holds them, whatever the array's class.
    fn numbers(&mut self) -> Result<(Encoding, &'a [u8])> {
        let Element { kind, data } = self.next()?;
        let (class, size) = match kind {
            1 => ('i', 1),
            2 => ('u', 1),
            3 => ('i', 2),
            4 => ('u', 2),
            5 => ('i', 4),
            6 => ('u', 4),
            7 => ('f', 4),
            9 => ('f', 8),
            12 => ('i', 8),
            13 => ('u', 8),
            _ => bail!(DAMAGED),
        };
        Ok((Encoding { class, size, big_endian: self.big_endian }, data))
    }

    fn indices(&mut self) -> Result<Vec<usize>> {
        let (stored, data) = self.numbers()?;
        let index = |value| (0.0..=u32::MAX.into()).contains(&value).then_some(value as usize);
        stored.values(data)?.into_iter().map(index).collect::<Option<_>>().context(DAMAGED)
    }
}
