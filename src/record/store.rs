//! The text of every entry, kept once, in blocks that never move.

const BLOCK_BYTES: usize = 4 << 20;

#[derive(Default)]
pub(crate) struct Store {
    blocks: Vec<String>,
    /// The block and the offset in it at which each text ends.
    ends: Vec<(u32, u32)>,
}

impl Store {
    pub fn push(&mut self, text: &str) {
        if self.blocks.last().is_none_or(|block| block.len() + text.len() > block.capacity()) {
            self.blocks.push(String::with_capacity(BLOCK_BYTES.max(text.len())));
        }
        let last = self.blocks.len() - 1;
        self.blocks[last].push_str(text);
        self.ends.push((last as u32, self.blocks[last].len() as u32));
    }

    /// The text that was pushed at this position.
    pub fn get(&self, position: u32) -> &str {
        let (block, end) = self.ends[position as usize];
        let before = position.checked_sub(1).map(|before| self.ends[before as usize]);
        let start = before.filter(|before| before.0 == block).map_or(0, |before| before.1);
        &self.blocks[block as usize][start as usize..end as usize]
    }
}
