//! Sends a window what other X11 clients do: a file manager's drop, by XDND, and a window manager's request to close.

use std::path::Path;

use x11rb::connection::Connection;
use x11rb::protocol::Event;
use x11rb::protocol::xproto::{
    ClientMessageEvent, ConnectionExt, EventMask, PropMode, SELECTION_NOTIFY_EVENT, SelectionNotifyEvent, WindowClass,
};
use x11rb::wrapper::ConnectionExt as _;
use x11rb::{CURRENT_TIME, NONE};

use crate::display::Display;

impl Display {
    /// Of the window that has the focus.
    pub fn request_close(&self) -> Result<(), Box<dyn std::error::Error>> {
        let (server, _) = x11rb::connect(Some(&self.name))?;
        let window = server.get_input_focus()?.reply()?.focus;
        let protocols = server.intern_atom(false, b"WM_PROTOCOLS")?.reply()?.atom;
        let delete = server.intern_atom(false, b"WM_DELETE_WINDOW")?.reply()?.atom;
        let event = ClientMessageEvent::new(32, window, protocols, [delete, CURRENT_TIME, 0, 0, 0]);
        Ok(server.send_event(false, window, EventMask::NO_EVENT, event)?.check()?)
    }

    /// On the window that has the focus.
    pub fn drop_file(&self, path: &Path) -> Result<(), Box<dyn std::error::Error>> {
        const VERSION: u32 = 5 << 24;
        let (server, screen) = x11rb::connect(Some(&self.name))?;
        let atom = |name: &str| server.intern_atom(false, name.as_bytes()).unwrap().reply().unwrap().atom;
        let (source, window) = (server.generate_id()?, server.get_input_focus()?.reply()?.focus);
        let root = server.setup().roots[screen].root;
        server.create_window(0, source, root, 0, 0, 1, 1, 0, WindowClass::INPUT_ONLY, 0, &Default::default())?;
        server.set_selection_owner(source, atom("XdndSelection"), CURRENT_TIME)?;
        let send = |message: &str, [a, b, c, d]: [u32; 4]| {
            let event = ClientMessageEvent::new(32, window, atom(message), [source, a, b, c, d]);
            server.send_event(false, window, EventMask::NO_EVENT, event).map(drop).and_then(|()| server.flush())
        };
        send("XdndEnter", [VERSION, atom("text/uri-list"), NONE, NONE])?;
        send("XdndPosition", [0, 640 << 16 | 360, CURRENT_TIME, atom("XdndActionCopy")])?;
        loop {
            match server.wait_for_event()? {
                Event::SelectionRequest(it) => {
                    let list = format!("file://{}\r\n", path.display());
                    server.change_property8(
                        PropMode::REPLACE,
                        it.requestor,
                        it.property,
                        it.target,
                        list.as_bytes(),
                    )?;
                    let answer = SelectionNotifyEvent {
                        response_type: SELECTION_NOTIFY_EVENT,
                        sequence: 0,
                        time: it.time,
                        requestor: it.requestor,
                        selection: it.selection,
                        target: it.target,
                        property: it.property,
                    };
                    server.send_event(false, it.requestor, EventMask::NO_EVENT, answer)?;
                    send("XdndDrop", [0; 4])?;
                }
                Event::ClientMessage(it) if it.type_ == atom("XdndFinished") => return Ok(()),
                _ => {}
            }
        }
    }
}
