//! Line-delimited JSON, which Handrail's processes speak over pipes and sockets.
//!
//! Every read has a size limit, and no error quotes the line, which may hold typed text.

use std::io::{self, BufRead, ErrorKind, Read as _, Write};

use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio::io::{AsyncBufRead, AsyncBufReadExt as _, AsyncReadExt as _};

/// Serialises a message as one line, with its newline.
pub fn encode(message: &impl Serialize) -> Vec<u8> {
    let mut line = serde_json::to_vec(message).expect("messages are plain data");
    line.push(b'\n');
    line
}

/// Writes a message as one line, and flushes it.
pub fn write(mut output: impl Write, message: &impl Serialize) -> io::Result<()> {
    output.write_all(&encode(message))?;
    output.flush()
}

/// Reads the next message, of at most `max_bytes` with its newline. Returns `None` at the end of the input.
pub fn read<T: DeserializeOwned>(input: &mut impl BufRead, max_bytes: usize) -> io::Result<Option<T>> {
    let mut line = Vec::new();
    input.take(max_bytes as u64).read_until(b'\n', &mut line)?;
    decode(&line, max_bytes)
}

/// Reads the next message from an asynchronous stream, as [`read`] does.
pub async fn read_async<T: DeserializeOwned>(
    input: &mut (impl AsyncBufRead + Unpin),
    max_bytes: usize,
) -> io::Result<Option<T>> {
    let mut line = Vec::new();
    input.take(max_bytes as u64).read_until(b'\n', &mut line).await?;
    decode(&line, max_bytes)
}

/// Parses a line that was read with a limit of `max_bytes`.
fn decode<T: DeserializeOwned>(line: &[u8], max_bytes: usize) -> io::Result<Option<T>> {
    if line.is_empty() {
        return Ok(None);
    }
    if line.len() == max_bytes && !line.ends_with(b"\n") {
        return Err(io::Error::new(
            ErrorKind::InvalidData,
            format!("a line is longer than {max_bytes} bytes"),
        ));
    }
    serde_json::from_slice(line).map(Some).map_err(|error| without_content(&error))
}

/// Describes a JSON error by its kind and position only, because serde's own message can quote the input.
pub fn without_content(error: &serde_json::Error) -> io::Error {
    let message = format!("unreadable JSON ({:?} error at column {})", error.classify(), error.column());
    io::Error::new(ErrorKind::InvalidData, message)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn messages_are_read_back_in_order_until_the_end() {
        let bytes = [encode(&"a\nb"), encode(&"c")].concat();
        let mut input = bytes.as_slice();
        assert_eq!(read::<String>(&mut input, 7).unwrap().as_deref(), Some("a\nb"));
        assert_eq!(read::<String>(&mut input, 7).unwrap().as_deref(), Some("c"));
        assert_eq!(read::<String>(&mut input, 7).unwrap(), None);
    }

    #[test]
    fn a_long_line_is_an_error_even_where_its_start_is_valid() {
        let error = read::<u64>(&mut "123456\n".as_bytes(), 4).unwrap_err();
        assert_eq!(error.to_string(), "a line is longer than 4 bytes");
    }

    #[test]
    fn an_error_does_not_quote_the_line() {
        let error = read::<u64>(&mut "\"hunter2\"\n".as_bytes(), 100).unwrap_err();
        assert_eq!(error.to_string(), "unreadable JSON (Data error at column 9)");
    }
}
