mod agent;
mod checkpoint;
mod invariants;
mod limits;
mod planner;
mod recall;
mod savings;
mod validity;
