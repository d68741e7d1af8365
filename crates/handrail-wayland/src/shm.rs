//! Memory that is shared with the compositor.

use std::fs::File;
use std::os::fd::AsFd as _;
use std::os::unix::fs::FileExt as _;

use handrail_contract::{Reason, Refusal};
use handrail_desktop::{Frame, Result};
use rustix::fs::{MemfdFlags, memfd_create};
use wayland_client::protocol::wl_buffer::WlBuffer;
use wayland_client::protocol::wl_shm::{Format, WlShm};

use crate::connection::{Connection, ignore_events};

/// A pixel buffer in shared memory, which both Handrail and the compositor can read and write.
pub(crate) struct ShmBuffer {
    pub proxy: WlBuffer,
    file: File,
    length: usize,
}

/// Returns the refusal for a failure to create, write or read shared memory.
fn shared_memory_error(error: impl std::fmt::Display) -> Refusal {
    Reason::CaptureLost.because(format!("memory could not be shared with the compositor: {error}"))
}

/// Creates an anonymous file in memory that holds `bytes`.
pub(crate) fn create_memory_file(bytes: &[u8]) -> Result<File> {
    let file = File::from(memfd_create("handrail", MemfdFlags::CLOEXEC).map_err(shared_memory_error)?);
    file.write_all_at(bytes, 0).map_err(shared_memory_error)?;
    Ok(file)
}

impl ShmBuffer {
    /// Creates a buffer that is filled with zeros.
    pub fn empty(
        connection: &Connection,
        shm: &WlShm,
        [width, height]: [i32; 2],
        stride: i32,
        format: Format,
    ) -> Result<Self> {
        let file = create_memory_file(&[])?;
        let length = stride * height;
        file.set_len(length as u64).map_err(shared_memory_error)?;
        let pool = shm.create_pool(file.as_fd(), length, &connection.queue, ignore_events());
        let proxy = pool.create_buffer(0, width, height, stride, format, &connection.queue, ignore_events());
        pool.destroy();
        Ok(Self { proxy, file, length: length as usize })
    }

    /// Creates a buffer that holds a frame's pixels. The fourth byte of each pixel is its opacity.
    pub fn from_frame(connection: &Connection, shm: &WlShm, Frame { area, pixels }: &Frame) -> Result<Self> {
        let buffer =
            Self::empty(connection, shm, [area.width, area.height], area.width * 4, Format::Argb8888)?;
        buffer.file.write_all_at(pixels, 0).map_err(shared_memory_error)?;
        Ok(buffer)
    }

    /// Returns a copy of the buffer's bytes.
    pub fn read(&self) -> Result<Vec<u8>> {
        let mut bytes = vec![0; self.length];
        self.file.read_exact_at(&mut bytes, 0).map_err(shared_memory_error)?;
        Ok(bytes)
    }
}

impl Drop for ShmBuffer {
    fn drop(&mut self) {
        self.proxy.destroy();
    }
}
