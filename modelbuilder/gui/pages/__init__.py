"""One page for each step of the wizard. Each is imported when it is first needed, so that the window appears sooner."""

from modelbuilder.gui.state import Step

PAGES = {
    Step.DATA: "modelbuilder.gui.pages.data.page:DataPage",
    Step.SCENARIO: "modelbuilder.gui.pages.scenario:ScenarioPage",
    Step.CHECK: "modelbuilder.gui.pages.check:CheckPage",
    Step.TRAIN: "modelbuilder.gui.pages.train.page:TrainPage",
    Step.EVALUATE: "modelbuilder.gui.pages.evaluate.page:EvaluatePage",
    Step.USE: "modelbuilder.gui.pages.use.page:UsePage",
    Step.EXPORT: "modelbuilder.gui.pages.export:ExportPage",
}
