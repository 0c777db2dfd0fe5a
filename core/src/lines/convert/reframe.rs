//! Puts each event on a line of its own, and remembers on which line of the input it started.
//!
//! It follows only strings and brackets, and holds no event in memory. Whatever is not JSON is
//! passed on, for the decoder to refuse.

use std::collections::VecDeque;
use std::mem;

use super::super::blocks::BYTE_ORDER_MARK;
use super::framing::Framing;
use super::rewrite::Rewriter;

#[derive(Default, Clone, Copy, PartialEq, Eq)]
enum State {
    #[default]
    BetweenEvents,
    /// In an event, and outside its strings.
    InEvent,
    InString,
    AfterBackslash,
    /// In something that is neither an object nor a string.
    InText,
}

#[derive(Default)]
pub(crate) struct Reframer {
    /// Only the line ends need converting.
    keeps_lines: bool,
    state: State,
    is_in_array: bool,
    /// How many brackets the current event has open.
    depth: usize,
    /// The last byte of the input, and the last that was not whitespace.
    previous: u8,
    last_mark: u8,
    /// How many lines of the input have ended, and how far the current one is indented.
    line_ends: u64,
    indent: usize,
    is_past_indent: bool,
    /// The indent of the current event's first line, and whether a later line had a deeper one.
    event_indent: usize,
    is_event_indented: bool,
    /// For each line of the output after the first `forgotten`, the input line that it starts on.
    starts: VecDeque<u64>,
    forgotten: u64,
}

impl Reframer {
    pub(super) fn new(framing: Framing) -> Option<Reframer> {
        (framing != Framing::Lines).then(|| Reframer {
            keeps_lines: framing == Framing::CarriageReturns,
            ..Reframer::default()
        })
    }

    /// The line of the input on which line `number` of the output starts.
    pub(crate) fn input_line(&self, number: u64) -> u64 {
        if self.keeps_lines {
            return number;
        }
        let index = number.checked_sub(self.forgotten + 1);
        let start = index.and_then(|index| self.starts.get(index as usize));
        start.copied().unwrap_or(self.line_ends + 1)
    }

    /// Frees what is known about the first `count` lines of the output.
    pub(crate) fn forget(&mut self, count: u64) {
        while self.forgotten < count && self.starts.pop_front().is_some() {
            self.forgotten += 1;
        }
    }

    /// Says once whether the input, which has ended, did so between two elements of an array.
    pub(crate) fn take_unclosed_array(&mut self) -> bool {
        mem::take(&mut self.is_in_array) && self.state == State::BetweenEvents
    }

    fn end_line(&mut self, out: &mut Vec<u8>) {
        (self.line_ends, self.indent, self.is_past_indent) = (self.line_ends + 1, 0, false);
        match self.state {
            State::InString | State::AfterBackslash if self.depth > 0 => {
                // No string may hold a raw tab, so the event stays as invalid as it was.
                out.push(b'\t');
                (self.state, self.last_mark) = (State::InEvent, b'"');
            }
            State::InString | State::AfterBackslash | State::InText => self.end_event(out),
            State::BetweenEvents | State::InEvent => {}
        }
    }

    fn end_event(&mut self, out: &mut Vec<u8>) {
        out.push(b'\n');
        (self.state, self.depth) = (State::BetweenEvents, 0);
    }

    fn take(&mut self, byte: u8, out: &mut Vec<u8>) {
        match (self.state, byte) {
            (State::InString | State::AfterBackslash, _) => self.take_in_string(byte, out),
            (State::InText, b',' | b']') if self.is_in_array => {
                self.end_event(out);
                self.is_in_array = byte == b',';
            }
            (State::InText, _) => out.push(byte),
            (_, b' ' | b'\t') => self.indent += usize::from(!self.is_past_indent),
            (State::InEvent, _) if self.starts_next_event(byte) => {
                self.end_event(out);
                self.take_between_events(byte, out);
            }
            (State::InEvent, _) => self.take_in_event(byte, out),
            (State::BetweenEvents, _) => self.take_between_events(byte, out),
        }
        if !matches!(byte, b' ' | b'\t') {
            (self.last_mark, self.is_past_indent) = (byte, true);
        }
    }

    /// Whether the current event was cut off, as the layout shows, so that it must not swallow
    /// the events after it.
    fn starts_next_event(&self, byte: u8) -> bool {
        let expects_value = matches!(self.last_mark, b':' | b'[' | b',');
        byte == b'{'
            && !self.is_past_indent
            && self.indent <= self.event_indent
            && (self.is_event_indented || !expects_value)
    }

    fn take_between_events(&mut self, byte: u8, out: &mut Vec<u8>) {
        match byte {
            b'[' if !self.is_in_array => self.is_in_array = true,
            b']' if self.is_in_array => self.is_in_array = false,
            b',' if self.is_in_array => {}
            _ if BYTE_ORDER_MARK.contains(&byte) => {}
            _ => {
                self.starts.push_back(self.line_ends + 1);
                (self.event_indent, self.is_event_indented) = (self.indent, false);
                (self.state, self.depth) = match byte {
                    b'{' | b'[' => (State::InEvent, 1),
                    b'"' => (State::InString, 0),
                    _ => (State::InText, 0),
                };
                out.push(byte);
            }
        }
    }

    fn take_in_event(&mut self, byte: u8, out: &mut Vec<u8>) {
        self.is_event_indented |= self.indent > self.event_indent;
        // Without its space, the invalid `1 2` would be read as 12.
        let is_punctuation = |byte| b"{}[],:".contains(&byte);
        if self.previous.is_ascii_whitespace()
            && !is_punctuation(self.last_mark)
            && !is_punctuation(byte)
        {
            out.push(b' ');
        }
        out.push(byte);
        match byte {
            b'"' => self.state = State::InString,
            b'{' | b'[' => self.depth += 1,
            b'}' | b']' if self.depth == 1 => self.end_event(out),
            b'}' | b']' => self.depth -= 1,
            _ => {}
        }
    }

    fn take_in_string(&mut self, byte: u8, out: &mut Vec<u8>) {
        out.push(byte);
        match (self.state, byte) {
            (State::AfterBackslash, _) => self.state = State::InString,
            (_, b'\\') => self.state = State::AfterBackslash,
            (_, b'"') if self.depth == 0 => self.end_event(out),
            (_, b'"') => self.state = State::InEvent,
            _ => {}
        }
    }
}

impl Rewriter for Reframer {
    fn rewrite(&mut self, input: &[u8], out: &mut Vec<u8>) {
        for &byte in input {
            match byte {
                b'\n' if self.previous == b'\r' => {}
                b'\n' | b'\r' if self.keeps_lines => out.push(b'\n'),
                b'\n' | b'\r' => self.end_line(out),
                _ if self.keeps_lines => out.push(byte),
                _ => self.take(byte, out),
            }
            self.previous = byte;
        }
    }
}
