//! Keeping the memory of a long-running process flat.

/// Has the C library's allocator keep few heaps. Call it before any thread is started.
///
/// By default glibc keeps up to eight for each processor, and hands them out to new threads in turn. Each call of the
/// service runs on a new thread, so in time every heap would grow to the size that the largest call needs.
pub fn limit_heaps() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    {
        const MAX_HEAPS: i32 = 2;
        // SAFETY: it takes only numbers. If it fails, the default stays.
        unsafe { libc::mallopt(libc::M_ARENA_MAX, MAX_HEAPS) };
    }
}
