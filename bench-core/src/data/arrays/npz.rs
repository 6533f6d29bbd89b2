//! NumPy's `.npz` files: zip archives of `.npy` files.

use std::io::{Cursor, Read};

use zip::ZipArchive;

use super::{Variable, npy};
use crate::{Result, data::source};

pub(super) fn parse(bytes: &[u8]) -> Result<Vec<Variable>> {
    let mut archive = ZipArchive::new(Cursor::new(bytes))?;
    let expanded = source::zip_size(&archive, bytes.len() as u64)?;
    source::check_size(expanded)?;
    let members = 0..archive.len();
    let variable = |index| {
        let member = archive.by_index(index)?;
        let name = String::from_utf8_lossy(member.name_raw());
        let (name, size) = (name.strip_suffix(".npy").unwrap_or(&name).to_owned(), member.size());
        // One byte more, so that the checksum at the end is verified.
        let content = source::read_to_end(member.take(size + 1), size)?;
        Ok(Variable::new(name, npy::parse(&content)))
    };
    members.map(variable).collect()
}
