//! Encodes frames on several threads, and passes the results to one writer in their order.
//!
//! The threads are its own and not rayon's, since they block on files and pipes.

use std::sync::Arc;
use std::sync::mpsc::sync_channel;
use std::thread::{self, JoinHandle};
use std::{fmt, io};

use crate::asset::Image;

/// Each frame that waits holds its pixels.
const MAX_ENCODERS: usize = 8;

/// Sends a frame, or `None` to end the stream. It returns false if the writer has stopped.
type FrameSender = Box<dyn FnMut(Option<(u64, Image)>) -> bool + Send>;

pub(super) struct Pipeline {
    running: Option<(FrameSender, JoinHandle<io::Result<()>>)>,
}

fn join_thread<T>(thread: JoinHandle<T>) -> T {
    thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

/// It is joined even if its result is unused, or the program could exit while it has a temporary file.
struct Encoder<T>(Option<JoinHandle<T>>);

impl<T> Drop for Encoder<T> {
    fn drop(&mut self) {
        _ = self.0.take().map(JoinHandle::join);
    }
}

impl Pipeline {
    /// If the pipeline is dropped unfinished, the last thing that `write` gets is an error.
    pub fn start<T: Send + 'static>(
        encode: impl Fn(u64, Image) -> io::Result<T> + Send + Sync + 'static,
        write: impl FnOnce(&mut dyn Iterator<Item = io::Result<T>>) -> io::Result<()> + Send + 'static,
    ) -> io::Result<Self> {
        let (sender, receiver) =
            sync_channel::<Option<io::Result<Encoder<_>>>>(rayon::current_num_threads().min(MAX_ENCODERS));
        let next = move || match receiver.recv() {
            Ok(Some(Ok(mut encoder))) => encoder.0.take().map(join_thread),
            Ok(Some(Err(error))) => Some(Err(error)),
            Ok(None) => None,
            Err(_) => Some(Err(io::Error::other("the film was dropped before `finish`"))),
        };
        let writer = thread::Builder::new().spawn(move || write(&mut std::iter::from_fn(next)))?;
        let encode = Arc::new(encode);
        let send = move |frame: Option<(u64, Image)>| {
            let encode = Arc::clone(&encode);
            let spawn = |(number, image)| thread::Builder::new().spawn(move || encode(number, image));
            sender.send(frame.map(|frame| spawn(frame).map(|thread| Encoder(Some(thread))))).is_ok()
        };
        Ok(Self { running: Some((Box::new(send), writer)) })
    }

    /// Blocks while all encoders are busy.
    pub fn add(&mut self, number: u64, image: Image) -> io::Result<()> {
        if self.running.as_mut().is_some_and(|(send, _)| send(Some((number, image)))) { Ok(()) } else { self.stop() }
    }

    pub fn finish(&mut self) -> io::Result<()> {
        if let Some((send, _)) = &mut self.running {
            send(None);
        }
        self.stop()
    }

    fn stop(&mut self) -> io::Result<()> {
        let (send, writer) = self.running.take().ok_or_else(|| io::Error::other("an earlier frame failed"))?;
        drop(send);
        join_thread(writer)
    }
}

/// Waits for the writer, so that it has deleted its temporary file.
impl Drop for Pipeline {
    fn drop(&mut self) {
        _ = self.stop();
    }
}

impl fmt::Debug for Pipeline {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Pipeline").finish_non_exhaustive()
    }
}
