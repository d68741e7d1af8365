//! Video from PipeWire, which is loaded at run time so that nothing else needs it.
//!
//! The newest buffer of each stream is kept back, and is read only when a picture is wanted.

use std::ffi::{c_char, c_int, c_void};
use std::os::fd::{IntoRawFd as _, OwnedFd};
use std::ptr::null_mut;
use std::sync::{Arc, LazyLock};

use handrail_contract::Reason;
use handrail_desktop::Result;
use tokio::sync::Notify;
use wayland_client::protocol::wl_output::Transform;

use super::pod;
use super::raster::{Packing, Raster};

type Object = *mut c_void;

const INPUT: u32 = 0;
const UNCONNECTED: c_int = 0;
/// Connect to that node, with its buffers mapped, and to no other when it goes.
const STREAM_FLAGS: u32 = 1 << 0 | 1 << 2 | 1 << 7;
const CORRUPTED: i32 = 1;

macro_rules! functions {
    ($($name:ident($($argument:ty),*) $(-> $result:ty)?;)*) => {
        struct Api {
            $($name: unsafe extern "C" fn($($argument),*) $(-> $result)?,)*
        }

        static API: LazyLock<Option<Api>> = LazyLock::new(|| {
            // SAFETY: each function has the type that PipeWire's headers give it, and the library is never unloaded.
            unsafe {
                let library = Box::leak(Box::new(libloading::Library::new("libpipewire-0.3.so.0").ok()?));
                let api = Api { $($name: *library.get(stringify!($name).as_bytes()).ok()?,)* };
                (api.pw_init)(null_mut(), null_mut());
                Some(api)
            }
        });
    };
}

functions! {
    pw_init(Object, Object);
    pw_thread_loop_new(*const c_char, Object) -> Object;
    pw_thread_loop_get_loop(Object) -> Object;
    pw_thread_loop_start(Object) -> c_int;
    pw_thread_loop_stop(Object);
    pw_thread_loop_lock(Object);
    pw_thread_loop_unlock(Object);
    pw_thread_loop_destroy(Object);
    pw_context_new(Object, Object, usize) -> Object;
    pw_context_connect_fd(Object, c_int, Object, usize) -> Object;
    pw_context_destroy(Object);
    pw_properties_new_string(*const c_char) -> Object;
    pw_stream_new(Object, *const c_char, Object) -> Object;
    pw_stream_add_listener(Object, Object, *const Callbacks, *mut Feed);
    pw_stream_connect(Object, u32, u32, u32, *const *const u64, u32) -> c_int;
    pw_stream_update_params(Object, *const *const u64, u32) -> c_int;
    pw_stream_dequeue_buffer(Object) -> *mut PwBuffer;
    pw_stream_queue_buffer(Object, *mut PwBuffer) -> c_int;
    pw_stream_destroy(Object);
}

/// `pw_stream_events`, in its first version.
#[repr(C)]
struct Callbacks {
    version: u32,
    destroy: usize,
    state_changed: unsafe extern "C" fn(*mut Feed, c_int, c_int, *const c_char),
    control_info: usize,
    io_changed: usize,
    param_changed: unsafe extern "C" fn(*mut Feed, u32, *const u32),
    add_buffer: usize,
    remove_buffer: unsafe extern "C" fn(*mut Feed, *mut PwBuffer),
    process: unsafe extern "C" fn(*mut Feed),
    drained: usize,
}

static CALLBACKS: Callbacks = Callbacks {
    version: 0,
    destroy: 0,
    state_changed,
    control_info: 0,
    io_changed: 0,
    param_changed,
    add_buffer: 0,
    remove_buffer,
    process,
    drained: 0,
};

/// The start of `pw_buffer`.
#[repr(C)]
struct PwBuffer {
    buffer: *const SpaBuffer,
}

#[repr(C)]
struct SpaBuffer {
    n_metas: u32,
    n_datas: u32,
    metas: *const Meta,
    datas: *const Data,
}

#[repr(C)]
struct Meta {
    kind: u32,
    size: u32,
    data: *const c_void,
}

/// The start of `spa_meta_cursor`.
#[repr(C)]
struct Cursor {
    id: u32,
    flags: u32,
    position: [i32; 2],
}

#[repr(C)]
struct Data {
    kind: u32,
    flags: u32,
    fd: i64,
    map_offset: u32,
    max_size: u32,
    data: *const u8,
    chunk: *const Chunk,
}

#[repr(C)]
struct Chunk {
    offset: u32,
    size: u32,
    stride: i32,
    flags: i32,
}

/// One stream. It is touched only under the loop's lock, which callbacks run with.
struct Feed {
    api: &'static Api,
    stream: Object,
    /// Room for a `spa_hook`.
    hook: [usize; 6],
    format: Option<(Packing, [usize; 2])>,
    newest: *mut PwBuffer,
    cursor: Option<[i32; 2]>,
    has_ended: bool,
    news: Arc<Notify>,
}

pub(super) struct Video {
    api: &'static Api,
    thread: Object,
    context: Object,
    feeds: Vec<*mut Feed>,
}

// SAFETY: all that it points to is used under the loop's lock, or after the loop has stopped.
unsafe impl Send for Video {}

pub(super) fn check_installed() -> Result<()> {
    let missing = "pictures come through PipeWire here, and libpipewire-0.3 is not installed. On Debian or Ubuntu, install pipewire";
    API.as_ref().map(drop).ok_or(Reason::PrerequisiteMissing.because(missing))
}

impl Video {
    /// `news` is told when a stream gains or loses its picture, and when it ends.
    pub fn open(remote: OwnedFd, nodes: &[u32], news: &Arc<Notify>) -> Option<Self> {
        let (api, made) = (API.as_ref()?, |object: Object| Some(object).filter(|it| !it.is_null()));
        // SAFETY: each object is checked before use, and the loop starts last. Each feed outlives its stream.
        unsafe {
            let thread = made((api.pw_thread_loop_new)(c"pipewire".as_ptr(), null_mut()))?;
            let mut video = Self { api, thread, context: null_mut(), feeds: Vec::new() };
            video.context = made((api.pw_context_new)((api.pw_thread_loop_get_loop)(thread), null_mut(), 0))?;
            let core = made((api.pw_context_connect_fd)(video.context, remote.into_raw_fd(), null_mut(), 0))?;
            for node in nodes {
                let properties = (api.pw_properties_new_string)(
                    c"media.type=Video media.category=Capture media.role=Screen".as_ptr(),
                );
                let stream = made((api.pw_stream_new)(core, c"Handrail".as_ptr(), properties))?;
                let (hook, newest, news) = ([0; 6], null_mut(), news.clone());
                let feed = Box::into_raw(Box::new(Feed {
                    api,
                    stream,
                    hook,
                    format: None,
                    newest,
                    cursor: None,
                    has_ended: false,
                    news,
                }));
                video.feeds.push(feed);
                (api.pw_stream_add_listener)(stream, (&raw mut (*feed).hook).cast(), &CALLBACKS, feed);
                let formats = pod::wanted_formats();
                ((api.pw_stream_connect)(stream, INPUT, *node, STREAM_FLAGS, &formats.as_ptr(), 1) >= 0)
                    .then_some(())?;
            }
            (!nodes.is_empty() && (api.pw_thread_loop_start)(thread) >= 0).then_some(video)
        }
    }

    pub fn has_pictures(&self) -> bool {
        (0..self.feeds.len())
            .all(|index| self.with_feed(index, |feed| !feed.newest.is_null() && !feed.has_ended))
    }

    /// As parts of the picture's width and height.
    pub fn cursor(&self, index: usize) -> Option<[f64; 2]> {
        let ([x, y], (_, [width, height])) = self.with_feed(index, |feed| feed.cursor.zip(feed.format))?;
        Some([f64::from(x) / width as f64, f64::from(y) / height as f64])
    }

    pub fn with_picture<T>(&self, index: usize, read: impl FnOnce(Raster) -> Option<T>) -> Option<T> {
        self.with_feed(index, |feed| {
            let (packing, size) = feed.format.filter(|_| !feed.has_ended)?;
            // SAFETY: the buffer is ours until it is queued or removed, and neither happens under this lock.
            let (bytes, stride) = unsafe { pixels_of(feed.newest.as_ref()?) }?;
            read(Raster { bytes, size, stride, packing, transform: Transform::Normal, is_upside_down: false })
        })
    }

    fn with_feed<T>(&self, index: usize, read: impl FnOnce(&Feed) -> T) -> T {
        // SAFETY: the loop is alive, and its lock keeps callbacks away from the feed.
        unsafe {
            (self.api.pw_thread_loop_lock)(self.thread);
            let result = read(&*self.feeds[index]);
            (self.api.pw_thread_loop_unlock)(self.thread);
            result
        }
    }
}

impl Drop for Video {
    fn drop(&mut self) {
        // SAFETY: once the loop has stopped nothing else runs, and each thing is destroyed once, before what it rests on.
        unsafe {
            (self.api.pw_thread_loop_stop)(self.thread);
            for feed in self.feeds.drain(..) {
                (self.api.pw_stream_destroy)((*feed).stream);
                drop(Box::from_raw(feed));
            }
            if !self.context.is_null() {
                (self.api.pw_context_destroy)(self.context);
            }
            (self.api.pw_thread_loop_destroy)(self.thread);
        }
    }
}

/// With the length of a row. `None` for a buffer that only moves the cursor.
unsafe fn pixels_of(buffer: &PwBuffer) -> Option<(&[u8], usize)> {
    // SAFETY: the caller holds the buffer, and PipeWire has mapped `max_size` bytes of its first plane.
    unsafe {
        let plane = buffer
            .buffer
            .as_ref()
            .filter(|it| it.n_datas > 0)?
            .datas
            .as_ref()
            .filter(|it| !it.data.is_null())?;
        let chunk = plane.chunk.as_ref().filter(|it| it.size > 0 && it.flags & CORRUPTED == 0)?;
        let bytes = std::slice::from_raw_parts(plane.data, plane.max_size as usize);
        Some((bytes.get(chunk.offset as usize..)?, chunk.stride.try_into().ok()?))
    }
}

unsafe extern "C" fn state_changed(feed: *mut Feed, _: c_int, state: c_int, _: *const c_char) {
    // SAFETY: it is the feed that the listener was added with. No reference to it is held across a call to PipeWire.
    unsafe {
        (*feed).has_ended |= state <= UNCONNECTED;
        (*feed).news.notify_one();
    }
}

unsafe extern "C" fn param_changed(feed: *mut Feed, parameter: u32, value: *const u32) {
    if parameter == pod::FORMAT && !value.is_null() {
        let wanted = [pod::wanted_buffers(), pod::wanted_cursor()];
        // SAFETY: as in `state_changed`. A value starts with the size of what follows its two words.
        unsafe {
            (*feed).format = pod::read_format(std::slice::from_raw_parts(value.add(2), *value as usize / 4));
            ((*feed).api.pw_stream_update_params)(
                (*feed).stream,
                wanted.each_ref().map(|it| it.as_ptr()).as_ptr(),
                2,
            );
        }
    }
}

unsafe extern "C" fn remove_buffer(feed: *mut Feed, buffer: *mut PwBuffer) {
    // SAFETY: as in `state_changed`.
    unsafe {
        if (*feed).newest == buffer {
            (*feed).newest = null_mut();
            (*feed).news.notify_one();
        }
    }
}

unsafe extern "C" fn process(feed: *mut Feed) {
    // SAFETY: as in `state_changed`. A buffer is ours from its dequeuing to its queuing, and has `n_metas` metas.
    unsafe {
        let (api, stream) = ((*feed).api, (*feed).stream);
        while let mut spent = (api.pw_stream_dequeue_buffer)(stream)
            && let Some(buffer) = spent.as_ref()
        {
            let mut metas =
                (0..(*buffer.buffer).n_metas as usize).map(|index| &*(*buffer.buffer).metas.add(index));
            if let Some(meta) =
                metas.find(|it| it.kind == pod::CURSOR_META && it.size as usize >= size_of::<Cursor>())
            {
                (*feed).cursor =
                    meta.data.cast::<Cursor>().as_ref().filter(|it| it.id != 0).map(|it| it.position);
            }
            if pixels_of(buffer).is_some() {
                std::mem::swap(&mut spent, &mut (*feed).newest);
            }
            if spent.is_null() {
                (*feed).news.notify_one();
            } else {
                (api.pw_stream_queue_buffer)(stream, spent);
            }
        }
    }
}
