//! Spare buffers, so that an idle connection holds none and a busy one allocates none.

const BUFFERS_MAX: usize = 1024;
const NEW_BUFFER_BYTES: usize = 512;

pub struct Pool {
    spare: Vec<Vec<u8>>,
    /// A buffer that grew beyond this is freed.
    buffer_bytes_max: usize,
}

impl Pool {
    pub fn new(buffer_bytes_max: usize) -> Self {
        Self { spare: Vec::with_capacity(BUFFERS_MAX), buffer_bytes_max }
    }

    /// Gives `slot` a buffer unless it has one.
    #[inline(always)]
    pub fn fill<'a>(&mut self, slot: &'a mut Vec<u8>) -> &'a mut Vec<u8> {
        if slot.capacity() == 0 {
            *slot = self.spare.pop().unwrap_or_else(|| Vec::with_capacity(NEW_BUFFER_BYTES));
        }
        slot
    }

    /// Empties `slot` and takes its buffer back.
    #[inline(always)]
    pub fn reclaim(&mut self, slot: &mut Vec<u8>) {
        let mut buffer = std::mem::take(slot);
        if (1..=self.buffer_bytes_max).contains(&buffer.capacity())
            && self.spare.len() < BUFFERS_MAX
        {
            buffer.clear();
            self.spare.push(buffer);
        }
    }
}
