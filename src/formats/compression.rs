//! gzip streams within a size limit. Their checksum detects corruption.

use std::io::{ErrorKind, Read};

use flate2::Compression;
use flate2::read::{GzDecoder, GzEncoder};

use super::{FormatError, Result, SIZE_LIMIT};

const MAX_CONTENT_LENGTH: usize = 2 * SIZE_LIMIT;
/// Leaves room for a header within [`SIZE_LIMIT`].
const MAX_STREAM_LENGTH: usize = SIZE_LIMIT - 256;

fn create_size_error(description: &str) -> FormatError {
    FormatError::new(format!(
        "{description} is over the limit of {} MB, or of {} MB when expanded",
        SIZE_LIMIT >> 20,
        MAX_CONTENT_LENGTH >> 20
    ))
}

/// Fails if the result could not be read back. `description` names `content` in the error.
pub(crate) fn compress(content: &[u8], description: &str) -> Result<Vec<u8>> {
    if content.len() > MAX_CONTENT_LENGTH {
        return Err(create_size_error(description));
    }
    let mut stream = Vec::new();
    GzEncoder::new(content, Compression::default()).read_to_end(&mut stream).expect("reading a slice cannot fail");
    if stream.len() > MAX_STREAM_LENGTH { Err(create_size_error(description)) } else { Ok(stream) }
}

pub(super) fn decompress(stream: &[u8], description: &str) -> Result<Vec<u8>> {
    let mut content = Vec::new();
    match GzDecoder::new(stream).take(MAX_CONTENT_LENGTH as u64 + 1).read_to_end(&mut content) {
        Ok(length) if length > MAX_CONTENT_LENGTH => Err(create_size_error(description)),
        Ok(_) => Ok(content),
        Err(error) if error.kind() == ErrorKind::UnexpectedEof => {
            Err(FormatError::new(format!("{description} is truncated: its data ends after {} bytes", stream.len())))
        }
        Err(error) => Err(FormatError::new(format!("{description} is corrupt: {error}"))),
    }
}
