//! An adversary who decides when each message arrives, and may cut a party off.

use std::sync::Mutex;

use biprime_math::{Rng, Seed};
use biprime_session::{Envelope, Party, Run, Simulator, Verdict, lock};

/// Longer than any run takes, so such a message comes only when all else waits for it.
const STALL: u64 = 1 << 20;

/// One seeded choice of delays and of a crash.
pub struct Schedule {
    parties: usize,
    seed: u64,
    /// This party's messages are lost, from that many on. So a broadcast may reach only some.
    crash: Option<(Party, u64)>,
}

/// One message of a run.
#[derive(Debug)]
pub struct Message {
    /// The sender.
    pub from: Party,
    /// The recipient.
    pub to: Party,
    /// The path of step names.
    pub step: String,
    is_lost: bool,
    /// How many messages had been sent when it arrived.
    arrival: Option<usize>,
}

/// The messages of a run, in the order in which they were sent.
#[derive(Default, Debug)]
pub struct Trace(Vec<Message>);

impl Schedule {
    /// So many schedules, by [`offset`](crate::offset). In every third a party crashes within its
    /// first `messages`.
    pub fn many(count: u64, parties: usize, messages: u64) -> impl Iterator<Item = Self> {
        (0..count).map(move |number| {
            let seed = crate::offset() as u64 * count + number;
            let mut rng = Rng::new(Seed::for_tests(seed).derive(b"crash"));
            let party = Party::at(rng.word_up_to(parties as u64 - 1) as usize);
            Self {
                parties,
                seed,
                crash: (number % 3 == 2).then(|| (party, rng.word_up_to(messages))),
            }
        })
    }

    /// The seed of its delays and of its parties.
    pub fn seed(&self) -> u64 {
        self.seed
    }

    /// Has `run` use a simulator that follows this schedule.
    pub fn follow<T>(&self, run: impl FnOnce(Simulator) -> Run<T>) -> (Run<T>, Trace) {
        let trace = Mutex::new(Trace::default());
        let mut rng = Rng::new(Seed::for_tests(self.seed).derive(b"delays"));
        let slow_link = [(); 2].map(|()| Party::at(rng.word_up_to(self.parties as u64) as usize));
        let odds_of_a_stall = 1 << rng.word_up_to(6);
        let mut crash = self.crash;
        let delay = |Envelope { from, to, step, .. }: &Envelope| {
            let left = crash.as_mut().filter(|(party, _)| party == from).map(|(_, left)| left);
            let is_lost =
                left.is_some_and(|left| left.checked_sub(1).map(|fewer| *left = fewer).is_none());
            let message =
                Message { from: *from, to: *to, step: step.clone(), is_lost, arrival: None };
            lock(&trace).0.push(message);
            let is_stalled = [*from, *to] == slow_link || rng.word_up_to(odds_of_a_stall) == 0;
            rng.word_up_to(if is_stalled { STALL } else { 3 })
        };
        let deliver = |envelope: &mut Envelope| lock(&trace).arrive(envelope);
        let run = run(Simulator::seeded(self.parties, self.seed).delay(delay).intercept(deliver));
        (run, std::mem::take(&mut lock(&trace)))
    }
}

impl Trace {
    /// Whether a crash has cost any message.
    pub fn has_lost_any(&self) -> bool {
        self.has_lost(|_| true)
    }

    /// Whether it has cost one of a kind.
    pub fn has_lost(&self, is_of_kind: impl Fn(&Message) -> bool) -> bool {
        self.0.iter().any(|message| message.is_lost && is_of_kind(message))
    }

    /// A message for which `is_later` holds that was sent before one that `is_earlier` had arrived.
    pub fn overtaking(
        &self,
        is_earlier: impl Fn(&Message) -> bool,
        is_later: impl Fn(&Message) -> bool,
    ) -> Option<&Message> {
        let place = self.0.iter().position(is_later)?;
        let is_under_way = |message: &Message| message.arrival.is_none_or(|sent| sent > place);
        self.0
            .iter()
            .any(|message| is_earlier(message) && is_under_way(message))
            .then(|| &self.0[place])
    }

    fn arrive(&mut self, Envelope { from, to, step, .. }: &Envelope) -> Verdict {
        let sent = self.0.len();
        let is_it = |message: &&mut Message| {
            (message.from, message.to, &message.step) == (*from, *to, step)
        };
        let message = self.0.iter_mut().rfind(is_it).expect("it was sent");
        if message.is_lost {
            return Verdict::Hold;
        }
        message.arrival = Some(sent);
        Verdict::Deliver
    }
}
