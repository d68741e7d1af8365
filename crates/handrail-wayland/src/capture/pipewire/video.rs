//! PipeWire's video streams. The newest buffer of each is held back, and is read only when a picture is wanted.

use std::ffi::{c_char, c_void};
use std::io;
use std::os::fd::{IntoRawFd as _, OwnedFd};
use std::ptr::{null, null_mut};
use std::sync::{Arc, LazyLock};

use handrail_contract::Reason;
use handrail_desktop::Result;
use tokio::sync::Notify;
use wayland_client::protocol::wl_output::Transform;

use super::bindings::*;
use super::pod;
use crate::capture::raster::{PixelFormat, Raster};

/// The library, which is loaded and initialised when it is first used.
static LIBRARY: LazyLock<std::result::Result<PipeWire, libloading::Error>> = LazyLock::new(|| {
    // SAFETY: the bindings are generated from this library's headers, and a static is never unloaded.
    unsafe {
        let library = PipeWire::new("libpipewire-0.3.so.0")?;
        library.pw_init(null_mut(), null_mut());
        Ok(library)
    }
});

/// The callbacks of every stream. Version 0 of this table has all that are needed.
static CALLBACKS: LazyLock<pw_stream_events> = LazyLock::new(|| pw_stream_events {
    version: 0,
    state_changed: Some(on_state_changed),
    param_changed: Some(on_param_changed),
    remove_buffer: Some(on_remove_buffer),
    process: Some(on_process),
    ..Default::default()
});

/// The state of one video stream. It is used only under the loop's lock, which callbacks run with.
struct StreamState {
    library: &'static PipeWire,
    stream: *mut pw_stream,
    listener: spa_hook,
    /// The negotiated pixel format, width and height.
    format: Option<(PixelFormat, [usize; 2])>,
    newest_buffer: *mut pw_buffer,
    cursor: Option<spa_point>,
    has_ended: bool,
    changed: Arc<Notify>,
}

/// A connection to PipeWire that receives one video stream for each shared monitor, on a thread of its own.
pub(crate) struct VideoStreams {
    library: &'static PipeWire,
    thread_loop: *mut pw_thread_loop,
    context: *mut pw_context,
    streams: Vec<*mut StreamState>,
}

// SAFETY: all that it points to is used under the loop's lock, or after the loop has stopped.
unsafe impl Send for VideoStreams {}

/// Refuses if PipeWire's library cannot be loaded.
pub(crate) fn check_installed() -> Result<()> {
    let missing = "pictures come through PipeWire here, and libpipewire-0.3 is not installed. On Debian or Ubuntu, install pipewire";
    match &*LIBRARY {
        Ok(_) => Ok(()),
        Err(error) => Err(Reason::PrerequisiteMissing.because(missing).caused_by(error)),
    }
}

/// Turns the null pointer of a failed PipeWire call into the error that it left in `errno`.
fn check_pointer<T>(object: *mut T) -> io::Result<*mut T> {
    if object.is_null() { Err(io::Error::last_os_error()) } else { Ok(object) }
}

/// Turns the negative status of a failed PipeWire call into an error.
fn check_status(status: i32) -> io::Result<()> {
    if status < 0 { Err(io::Error::from_raw_os_error(-status)) } else { Ok(()) }
}

impl VideoStreams {
    /// Starts to receive these nodes. `changed` is notified when a stream gains or loses its picture, or ends.
    pub fn open(remote: OwnedFd, nodes: &[u32], changed: &Arc<Notify>) -> io::Result<Self> {
        let library = LIBRARY.as_ref().map_err(io::Error::other)?;
        if nodes.is_empty() {
            return Err(io::Error::other("no stream was shared"));
        }
        // SAFETY: each object is checked before use, and the loop starts last. Each state outlives its stream.
        unsafe {
            let thread_loop = check_pointer(library.pw_thread_loop_new(c"pipewire".as_ptr(), null()))?;
            let mut video = Self { library, thread_loop, context: null_mut(), streams: Vec::new() };
            let main_loop = library.pw_thread_loop_get_loop(thread_loop);
            video.context = check_pointer(library.pw_context_new(main_loop, null_mut(), 0))?;
            let core = library.pw_context_connect_fd(video.context, remote.into_raw_fd(), null_mut(), 0);
            check_pointer(core)?;
            for node in nodes {
                let properties = c"media.type=Video media.category=Capture media.role=Screen";
                let properties = library.pw_properties_new_string(properties.as_ptr());
                let stream = check_pointer(library.pw_stream_new(core, c"Handrail".as_ptr(), properties))?;
                let state = Box::into_raw(Box::new(StreamState {
                    library,
                    stream,
                    listener: spa_hook::default(),
                    format: None,
                    newest_buffer: null_mut(),
                    cursor: None,
                    has_ended: false,
                    changed: changed.clone(),
                }));
                video.streams.push(state);
                library.pw_stream_add_listener(stream, &raw mut (*state).listener, &*CALLBACKS, state.cast());
                // Connect to this node with its buffers mapped, and to no other node when it goes.
                let flags =
                    PW_STREAM_FLAG_AUTOCONNECT | PW_STREAM_FLAG_MAP_BUFFERS | PW_STREAM_FLAG_DONT_RECONNECT;
                let formats = pod::format_request();
                let mut param = formats.as_ptr().cast();
                check_status(library.pw_stream_connect(
                    stream,
                    SPA_DIRECTION_INPUT,
                    *node,
                    flags,
                    &mut param,
                    1,
                ))?;
            }
            check_status(library.pw_thread_loop_start(thread_loop))?;
            Ok(video)
        }
    }

    /// Whether every stream is running and has a picture.
    pub fn has_pictures(&self) -> bool {
        (0..self.streams.len())
            .all(|index| self.with_state(index, |state| !state.newest_buffer.is_null() && !state.has_ended))
    }

    /// Returns the cursor's position in a stream, as fractions of the picture's width and height.
    pub fn cursor(&self, index: usize) -> Option<[f64; 2]> {
        let (cursor, (_, [width, height])) =
            self.with_state(index, |state| state.cursor.zip(state.format))?;
        Some([f64::from(cursor.x) / width as f64, f64::from(cursor.y) / height as f64])
    }

    /// Calls `read` with a stream's newest picture. Returns `None` if it has none.
    pub fn with_picture<T>(&self, index: usize, read: impl FnOnce(Raster) -> Option<T>) -> Option<T> {
        self.with_state(index, |state| {
            if state.has_ended || state.newest_buffer.is_null() {
                return None;
            }
            let (format, size) = state.format?;
            // SAFETY: the buffer is held until it is queued or removed, and neither happens under this lock.
            let (bytes, stride) = unsafe { read_pixels((*state.newest_buffer).buffer.as_ref()?) }?;
            read(Raster { bytes, size, stride, format, transform: Transform::Normal, is_upside_down: false })
        })
    }

    /// Calls `read` with a stream's state, under the loop's lock.
    fn with_state<T>(&self, index: usize, read: impl FnOnce(&StreamState) -> T) -> T {
        // SAFETY: the loop is alive, and its lock keeps callbacks away from the state.
        unsafe {
            self.library.pw_thread_loop_lock(self.thread_loop);
            let result = read(&*self.streams[index]);
            self.library.pw_thread_loop_unlock(self.thread_loop);
            result
        }
    }
}

impl Drop for VideoStreams {
    fn drop(&mut self) {
        // SAFETY: once the loop has stopped nothing else runs, and each object is destroyed once, before its parent.
        unsafe {
            self.library.pw_thread_loop_stop(self.thread_loop);
            for state in self.streams.drain(..) {
                self.library.pw_stream_destroy((*state).stream);
                drop(Box::from_raw(state));
            }
            if !self.context.is_null() {
                self.library.pw_context_destroy(self.context);
            }
            self.library.pw_thread_loop_destroy(self.thread_loop);
        }
    }
}

/// Returns a dequeued buffer's pixels and the length of a row, or `None` for a buffer that only moves the cursor.
unsafe fn read_pixels(buffer: &spa_buffer) -> Option<(&[u8], usize)> {
    if buffer.n_datas == 0 {
        return None;
    }
    // SAFETY: the caller holds the buffer, and PipeWire has mapped `maxsize` bytes of its first plane.
    unsafe {
        let plane = buffer.datas.as_ref().filter(|plane| !plane.data.is_null())?;
        let chunk = plane.chunk.as_ref()?;
        if chunk.size == 0 || chunk.flags as u32 & SPA_CHUNK_FLAG_CORRUPTED != 0 {
            return None;
        }
        let bytes = std::slice::from_raw_parts(plane.data.cast::<u8>(), plane.maxsize as usize);
        Some((bytes.get(chunk.offset as usize..)?, chunk.stride.try_into().ok()?))
    }
}

/// Records that a stream has ended, if PipeWire reports that it is disconnected or has failed.
unsafe extern "C" fn on_state_changed(
    data: *mut c_void,
    _: pw_stream_state,
    new: pw_stream_state,
    _: *const c_char,
) {
    let state = data.cast::<StreamState>();
    // SAFETY: it is the state that the listener was added with. No reference to it is held across a call to PipeWire.
    unsafe {
        (*state).has_ended |= new <= PW_STREAM_STATE_UNCONNECTED;
        (*state).changed.notify_one();
    }
}

/// Records the negotiated format, and then asks for mappable buffers and the cursor's position.
unsafe extern "C" fn on_param_changed(data: *mut c_void, id: u32, param: *const spa_pod) {
    if id != SPA_PARAM_Format || param.is_null() {
        return;
    }
    let state = data.cast::<StreamState>();
    let requests = [pod::buffer_request(), pod::cursor_request()];
    let mut params = requests.each_ref().map(|request| request.as_ptr().cast());
    // SAFETY: as in `on_state_changed`. A parameter's header is followed by `size` bytes.
    unsafe {
        let words = std::slice::from_raw_parts(param.add(1).cast(), (*param).size as usize / 4);
        (*state).format = pod::parse_format(words);
        (*state).library.pw_stream_update_params((*state).stream, params.as_mut_ptr(), 2);
    }
}

/// Forgets the newest buffer if PipeWire is about to free it.
unsafe extern "C" fn on_remove_buffer(data: *mut c_void, buffer: *mut pw_buffer) {
    let state = data.cast::<StreamState>();
    // SAFETY: as in `on_state_changed`.
    unsafe {
        if (*state).newest_buffer == buffer {
            (*state).newest_buffer = null_mut();
            (*state).changed.notify_one();
        }
    }
}

/// Takes the buffers that have arrived, records the cursor, keeps the newest picture, and returns the others.
unsafe extern "C" fn on_process(data: *mut c_void) {
    let state = data.cast::<StreamState>();
    // SAFETY: as in `on_state_changed`. A buffer is held from its dequeuing to its queuing, and has `n_metas` metas.
    unsafe {
        while let mut spare = (*state).library.pw_stream_dequeue_buffer((*state).stream)
            && !spare.is_null()
        {
            let buffer = &*(*spare).buffer;
            let cursor_meta =
                (0..buffer.n_metas as usize).map(|index| &*buffer.metas.add(index)).find(|meta| {
                    meta.type_ == SPA_META_Cursor && meta.size as usize >= size_of::<spa_meta_cursor>()
                });
            if let Some(meta) = cursor_meta {
                let cursor = meta.data.cast::<spa_meta_cursor>().as_ref();
                (*state).cursor = cursor.filter(|cursor| cursor.id != 0).map(|cursor| cursor.position);
            }
            if read_pixels(buffer).is_some() {
                std::mem::swap(&mut spare, &mut (*state).newest_buffer);
            }
            if spare.is_null() {
                (*state).changed.notify_one();
            } else {
                (*state).library.pw_stream_queue_buffer((*state).stream, spare);
            }
        }
    }
}
