//! A log's lines, one at a time.

use crate::Error;
use carom_loader::Input;
use std::io::{BufRead, BufReader, Read};

/// Of a log once it is decompressed.
const LOG_BYTES_MAX: usize = 256 << 20;
/// CDNs refuse a request long before its line would have this.
const LINE_BYTES_MAX: usize = 1 << 20;

/// Lends each line with its number and its ending, which is LF, CRLF or CR.
pub fn each_line(
    log: &Input,
    mut visit: impl FnMut(u64, &str) -> Result<(), Error>,
) -> Result<(), Error> {
    let unreadable = |cause| Error::Refused(format!("the log cannot be read: {cause}"));
    let stream = log.open().map_err(unreadable)?;
    let mut reader = BufReader::with_capacity(64 << 10, stream.take(LOG_BYTES_MAX as u64 + 1));
    let mut line = Vec::new();
    for number in 1.. {
        read_line(&mut reader, &mut line).map_err(unreadable)?;
        if reader.get_ref().limit() == 0 {
            return Err(Error::TooLarge(LOG_BYTES_MAX));
        }
        if line.len() > LINE_BYTES_MAX {
            return Err(Error::Refused(format!("line {number}: it has over 1 MiB")));
        }
        if line.is_empty() {
            break;
        }
        visit(number, &String::from_utf8_lossy(&line))?;
    }
    Ok(())
}

/// It stops early in a line that is too long.
fn read_line(reader: &mut impl BufRead, line: &mut Vec<u8>) -> std::io::Result<()> {
    line.clear();
    while line.len() <= LINE_BYTES_MAX {
        let available = reader.fill_buf()?;
        let bytes = match line.last() {
            Some(b'\n') => 0,
            Some(b'\r') if available.starts_with(b"\n") => 1,
            Some(b'\r') => 0,
            _ => {
                let end = available.iter().position(|byte| matches!(byte, b'\n' | b'\r'));
                end.map_or(available.len(), |end| end + 1)
            }
        };
        if bytes == 0 {
            break;
        }
        line.extend_from_slice(&available[..bytes]);
        reader.consume(bytes);
    }
    Ok(())
}
