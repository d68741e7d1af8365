//! Pixels that the compositor can read and write too.

use std::fs::File;
use std::os::fd::AsFd as _;
use std::os::unix::fs::FileExt as _;

use handrail_contract::{Reason, Refusal};
use handrail_desktop::{Frame, Result};
use rustix::fs::{MemfdFlags, memfd_create};
use wayland_client::protocol::wl_buffer::WlBuffer;
use wayland_client::protocol::wl_shm::{Format, WlShm};

use crate::link::{Link, ignore};

pub(crate) struct Buffer {
    pub proxy: WlBuffer,
    file: File,
    length: usize,
}

fn no_memory(error: impl std::fmt::Display) -> Refusal {
    Reason::CaptureLost.because(format!("memory could not be shared with the compositor: {error}"))
}

pub(crate) fn file_of(bytes: &[u8]) -> Result<File> {
    let file = File::from(memfd_create("handrail", MemfdFlags::CLOEXEC).map_err(no_memory)?);
    file.write_all_at(bytes, 0).map_err(no_memory).map(|()| file)
}

impl Buffer {
    pub fn empty(
        link: &Link,
        shm: &WlShm,
        [width, height]: [i32; 2],
        stride: i32,
        format: Format,
    ) -> Result<Self> {
        let (file, length) = (file_of(&[])?, stride * height);
        file.set_len(length as u64).map_err(no_memory)?;
        let pool = shm.create_pool(file.as_fd(), length, &link.queue, ignore());
        let proxy = pool.create_buffer(0, width, height, stride, format, &link.queue, ignore());
        pool.destroy();
        Ok(Self { proxy, file, length: length as usize })
    }

    /// The fourth byte of each pixel is its opacity.
    pub fn of(link: &Link, shm: &WlShm, Frame { area, pixels }: &Frame) -> Result<Self> {
        let buffer = Self::empty(link, shm, [area.width, area.height], area.width * 4, Format::Argb8888)?;
        buffer.file.write_all_at(pixels, 0).map_err(no_memory).map(|()| buffer)
    }

    pub fn read(&self) -> Result<Vec<u8>> {
        let mut bytes = vec![0; self.length];
        self.file.read_exact_at(&mut bytes, 0).map_err(no_memory).map(|()| bytes)
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        self.proxy.destroy();
    }
}
