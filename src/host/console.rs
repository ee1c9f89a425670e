//! The console of `tenliner.exe`. It is a console program, so that a shell waits for a command and gets its output.

#[link(name = "kernel32")]
unsafe extern "system" {
    fn GetConsoleProcessList(process_ids: *mut u32, capacity: u32) -> u32;
    safe fn FreeConsole() -> i32;
}

/// Closes the console if Windows has opened it for this process alone, as it does for a start from Explorer.
pub fn close_own_console() {
    let mut process_id = 0;
    // SAFETY: the buffer has room for the one ID that `capacity` allows.
    if unsafe { GetConsoleProcessList(&raw mut process_id, 1) } == 1 {
        FreeConsole();
    }
}
