//! Supplying an inbox from RabbitMQ.
//!
//! RabbitMQ's prefetch counts its own messages, each of which holds from one to dozens of ours, of any size. So the
//! bounds are kept here: a subscription has a small window, is renewed when that is used up, and is left off while the
//! inbox has enough.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use bytes::Bytes;
use futures_util::TryStreamExt;
use futures_util::future::BoxFuture;
use lapin::message::Delivery;
use lapin::options::{BasicAckOptions, BasicCancelOptions, BasicConsumeOptions, BasicQosOptions};
use lapin::types::FieldTable;
use lapin::{Acker, Channel, Consumer};
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

use super::envelope::Envelope;
use super::link::Session;
use super::suspects::{self, Verdict};
use super::{Rabbit, topology};
use crate::queue::Lane;
use crate::queue::errands::Errands;
use crate::queue::inbox::{BYTES_IN_HAND, Claim, Letter, Load, Supply};
use crate::queue::tray::Tray;

const WIDEST_WINDOW: usize = 8;

pub(super) struct Intake {
    rabbit: Arc<Rabbit>,
    lane: Lane,
    tray: Tray<Letter>,
    /// All that is not settled: in the tray, in hand, or between attempts.
    held: watch::Sender<Load>,
    /// What the inbox hands out at most. The tray holds up to half as much again, so that it does not run dry.
    wanted: Load,
    stop: CancellationToken,
}

/// One `basic.consume`. Each RabbitMQ message that is not acknowledged yet holds a clone.
struct Subscription {
    session: Arc<Session>,
    /// Acknowledgements go out on it, so it must stay open.
    channel: Channel,
    errands: Errands,
    on_trial: bool,
}

impl Intake {
    pub(super) fn start(rabbit: Arc<Rabbit>, lane: Lane, prefetch: usize) -> Arc<Intake> {
        let intake = Arc::new(Intake {
            stop: rabbit.stopping.child_token(),
            rabbit,
            lane,
            tray: Tray::new(),
            held: watch::Sender::default(),
            wanted: Load { messages: prefetch, bytes: BYTES_IN_HAND },
        });
        intake.rabbit.errands.run(intake.clone().run());
        intake
    }

    async fn run(self: Arc<Self>) {
        while let Some(session) = self.stop.run_until_cancelled(self.rabbit.consumer.session()).await {
            session.attempt(self.consume(&session)).await;
            // RabbitMQ has taken back what a lost session held.
            self.release_all();
        }
    }

    async fn consume(&self, session: &Arc<Session>) -> anyhow::Result<()> {
        let channel = session.connection.create_channel().await?;
        let subscription = |on_trial| {
            let (session, channel, errands) = (session.clone(), channel.clone(), self.rabbit.errands.clone());
            Arc::new(Subscription { session, channel, errands, on_trial })
        };
        let mut suspects = None;
        if self.lane.is_kept() {
            suspects = Some(subscribe(&channel, &topology::suspects(self.lane), 1).await?);
        }
        let trials = async {
            let Some(suspects) = suspects else { return Ok(()) };
            self.receive(subscription(true), suspects, |_| false).await.map(drop)
        };
        let others = async {
            let mut largest = self.wanted;
            while let Some(window) = self.stop.run_until_cancelled(self.window(largest)).await {
                let consumer = subscribe(&channel, self.lane.as_str(), window).await?;
                let is_spent = |unacknowledged| unacknowledged >= window || self.room().is_none();
                largest = self.receive(subscription(false), consumer, is_spent).await?;
            }
            Ok(())
        };
        tokio::try_join!(trials, others).map(drop)
    }

    /// Waits until the tray is used up. Then says how many messages like the largest of late there is room for.
    async fn window(&self, largest: Load) -> usize {
        let wanted = self.wanted;
        let _ =
            self.held.subscribe().wait_for(|held| held.messages <= wanted.messages && held.bytes <= wanted.bytes).await;
        let room = self.room().unwrap_or_default();
        (room.messages / largest.messages.max(1)).min(room.bytes / largest.bytes.max(1)).clamp(1, WIDEST_WINDOW)
    }

    fn room(&self) -> Option<Load> {
        let held = *self.held.borrow();
        let left = |wanted: usize, held| (wanted + wanted.div_ceil(2)).checked_sub(held).filter(|left| *left > 0);
        Some(Load { messages: left(self.wanted.messages, held.messages)?, bytes: left(self.wanted.bytes, held.bytes)? })
    }

    /// Takes deliveries until the subscription is spent or the inbox is gone. Returns the measures of the largest.
    async fn receive(
        &self,
        subscription: Arc<Subscription>,
        mut consumer: Consumer,
        is_spent: impl Fn(usize) -> bool,
    ) -> anyhow::Result<Load> {
        let mut largest = Load::default();
        let mut accept = async |delivery| {
            let load = self.accept(delivery, &subscription).await;
            largest = Load { messages: largest.messages.max(load.messages), bytes: largest.bytes.max(load.bytes) };
        };
        while !is_spent(Arc::strong_count(&subscription) - 1) {
            let Some(delivery) = self.stop.run_until_cancelled(consumer.try_next()).await else { break };
            accept(delivery?.ok_or_else(|| anyhow::anyhow!("the queue {} is gone", consumer.queue()))?).await;
        }
        subscription.channel.basic_cancel(consumer.tag(), BasicCancelOptions::default()).await?;
        while let Some(delivery) = consumer.try_next().await? {
            accept(delivery).await;
        }
        Ok(largest)
    }

    async fn accept(&self, delivery: Delivery, subscription: &Arc<Subscription>) -> Load {
        let envelope = Envelope { body: delivery.data.into(), properties: delivery.properties };
        let (payloads, mut fault) = match envelope.open().await {
            Ok(payloads) => (payloads, None),
            Err(fault) => (vec![envelope.body.clone()], Some(fault)),
        };
        let load = Load { messages: payloads.len(), bytes: payloads.iter().map(Bytes::len).sum() };
        let unsettled = AtomicUsize::new(load.messages);
        let (acker, is_marked) = (delivery.acker, suspects::is_marked(&envelope));
        let parcel = Arc::new(Parcel { subscription: subscription.clone(), acker, unsettled, is_marked });

        let mut failures = 0;
        if delivery.redelivered && fault.is_none() {
            match suspects::judge(&envelope, subscription.session.after_outage) {
                Verdict::Cleared => {}
                Verdict::Mark { deaths } => {
                    if self.lane.is_kept() {
                        suspects::mark(&self.rabbit.publisher, self.lane, envelope, &payloads, deaths).await;
                    }
                    parcel.acknowledge();
                    return load;
                }
                Verdict::Park { deaths } => {
                    fault = Some(format!("a worker died {deaths} times while it was handling this message"));
                    failures = deaths - 1;
                }
            }
        }

        self.held.send_modify(|held| *held += load);
        for payload in payloads {
            let share = Share { parcel: parcel.clone(), held: self.held.clone(), bytes: payload.len() };
            let letter = Letter { payload, failures, fault: fault.clone(), claim: Some(Box::new(share)) };
            // A suspect must not sit behind the message that is really to blame.
            if subscription.on_trial { self.tray.put_first(letter) } else { self.tray.put_last(letter) }
        }
        load
    }

    fn release_all(&self) {
        while let Some(letter) = self.try_take() {
            self.release(letter);
        }
    }
}

async fn subscribe(channel: &Channel, queue: &str, window: usize) -> lapin::Result<Consumer> {
    channel.basic_qos(window as u16, BasicQosOptions::default()).await?;
    channel.basic_consume(queue.into(), "".into(), BasicConsumeOptions::default(), FieldTable::default()).await
}

impl Supply for Intake {
    fn try_take(&self) -> Option<Letter> {
        std::iter::from_fn(|| self.tray.try_take()).find(Letter::is_ours)
    }

    fn take(&self) -> BoxFuture<'_, Letter> {
        Box::pin(async {
            loop {
                let letter = self.tray.take().await;
                if letter.is_ours() {
                    return letter;
                }
            }
        })
    }

    fn put_back(&self, letter: Letter) {
        self.tray.put_first(letter);
        if self.stop.is_cancelled() {
            self.release_all();
        }
    }

    /// Publishes it anew: a requeue would take its whole pack along, and look like a worker's death.
    fn release(&self, letter: Letter) {
        let (rabbit, lane) = (self.rabbit.clone(), self.lane);
        self.rabbit.errands.run(async move {
            if letter.is_ours() && rabbit.send(lane, letter.payload.clone()).await.is_ok() {
                letter.settle();
            }
        });
    }

    fn stop(&self) {
        self.stop.cancel();
    }
}

/// A RabbitMQ message. It is acknowledged when the last of its letters is settled.
struct Parcel {
    subscription: Arc<Subscription>,
    acker: Acker,
    unsettled: AtomicUsize,
    is_marked: bool,
}

impl Parcel {
    fn acknowledge(self: &Arc<Self>) {
        let parcel = self.clone();
        self.subscription.errands.run(async move {
            let acknowledging = async { Ok(parcel.acker.ack(BasicAckOptions::default()).await?) };
            parcel.subscription.session.attempt(acknowledging).await;
        });
    }
}

/// One letter's part in a parcel.
struct Share {
    parcel: Arc<Parcel>,
    held: watch::Sender<Load>,
    bytes: usize,
}

impl Claim for Share {
    fn is_void(&self) -> bool {
        self.parcel.subscription.session.is_lost()
    }

    fn has_seen_death(&self) -> bool {
        self.parcel.is_marked
    }

    fn settle(self: Box<Self>) {
        if self.parcel.unsettled.fetch_sub(1, Ordering::AcqRel) == 1 {
            self.parcel.acknowledge();
        }
    }
}

impl Drop for Share {
    fn drop(&mut self) {
        self.held.send_modify(|held| *held -= Load::one(self.bytes));
    }
}
